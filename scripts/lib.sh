# shellcheck shell=bash
# Shared by the scripts beside it: finds or installs what they need.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
TOOLS=$ROOT/.tools
TOOL_PACKAGES=(actionlint=1.7 biome=2.4 duckdb-cli=1.5 mypy=1.20 nodejs=22 python=3.12 ruff=0.16 shellcheck=0.11)

say() { printf '%s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }

die() {
  say "error: $*"
  exit 2
}

# Fails where this user may not install system packages. Never asks for a password.
apt_install() {
  have apt-get && ((EUID == 0)) || return 1
  say "Installing with apt: $*"
  # One stale source fails the update, yet the others may have the package.
  apt-get update -qq >&2 || true
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
}

need_rust() {
  local wanted found
  wanted=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' "$ROOT/Cargo.toml")
  # A fresh rustup is on PATH only after the next login.
  have cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
  have cargo || die "cargo is missing. Install Rust $wanted or newer with rustup (https://rustup.rs)."
  found=$(cargo --version | cut -d' ' -f2)
  printf '%s\n' "$wanted" "$found" | sort -C -V ||
    die "Rust $found is too old: $wanted or newer is needed. Run: rustup update stable"
  have cc || apt_install gcc libc6-dev ||
    die "a C compiler is missing. On Debian or Ubuntu run: sudo apt-get install gcc libc6-dev"
}

need_cargo_component() {
  local command=$1 component=$2
  cargo "$command" --version >/dev/null 2>&1 || { have rustup && rustup component add "$component"; } ||
    die "cargo $command is missing. Run: rustup component add $component"
}

need_docker() {
  local answer
  if have docker; then
    answer=$(docker version --format '{{.Server.Version}}' 2>&1) && return
    case $answer in
      *[Pp]ermission\ denied*)
        die "this user may not use Docker. Run: sudo usermod -aG docker $(id -un), then log in again." ;;
      *) die "Docker does not answer. Start it (sudo systemctl start docker) or set DOCKER_HOST. It said: $answer" ;;
    esac
  fi
  # toolsweep speaks to the engine itself, so an engine with no command-line client will do.
  [[ -n ${DOCKER_HOST:-} || -S /var/run/docker.sock ]] ||
    die "Docker is missing. On Debian or Ubuntu run: sudo apt-get install docker.io"
}

# Only an engine that cannot pull images needs debootstrap, so going without it is no error.
want_debootstrap() {
  PATH=$PATH:/usr/sbin
  have debootstrap || apt_install debootstrap ||
    say "note: if Docker cannot pull images here, the runtime image needs: sudo apt-get install debootstrap"
}

# A folder with these packages from conda-forge, made again whenever they change.
need_conda_env() {
  local env=$1
  shift
  [[ -f $env/installed-packages && $(<"$env/installed-packages") == "$*" ]] && return
  have micromamba || die "micromamba is missing; it installs $* into .tools." \
    "Put it on PATH: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  say "Installing into .tools: $*"
  rm -rf "$env"
  micromamba create --yes --quiet --prefix "$env" --override-channels --channel conda-forge "$@" >&2 ||
    die "micromamba could not install the tools. Check that it reaches conda-forge."
  echo "$*" >"$env/installed-packages"
}

# Installs the linters and the tests' independent clients into .tools.
need_tools() {
  need_conda_env "$TOOLS" "${TOOL_PACKAGES[@]}"
  # Last, so that the user's own npm and pip, with their settings, come first.
  PATH=$PATH:$TOOLS/bin
}

# A virtual environment in .tools with these packages from PyPI, made again whenever they change.
need_python_env() {
  local env=$TOOLS/$1
  shift
  [[ -f $env/installed-packages && $(<"$env/installed-packages") == "$*" ]] && return
  say "Installing into .tools: $*"
  "$TOOLS/bin/python" -m venv --clear "$env"
  "$env/bin/pip" install --quiet "$@" >&2 || die "pip could not install $*. Check that it reaches its index."
  echo "$*" >"$env/installed-packages"
}

# Playwright drives the system's Chromium, and downloads no browser of its own.
need_chromium() {
  have chromium || apt_install chromium ||
    die "chromium is missing. On Debian run: sudo apt-get install chromium"
  need_python_env playwright 'playwright~=1.50'
}

# The tests start servers of their own, so only the programs are needed.
need_postgres() {
  have initdb || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || apt_install postgresql ||
    die "PostgreSQL is missing. On Debian or Ubuntu run: sudo apt-get install postgresql"
}

# Where cargo builds, whatever its settings say.
target_dir() {
  cargo metadata --manifest-path "$ROOT/Cargo.toml" --no-deps --format-version 1 |
    sed -n 's/.*"target_directory":"\([^"]*\)".*/\1/p'
}

# PyTorch comes from conda-forge, which has a build without the libraries for graphics cards.
run_trainer() {
  need_rust
  need_tools
  need_conda_env "$TOOLS/torch" python=3.12 pytorch-cpu=2.13 huggingface_hub safetensors tokenizers pip
  "$TOOLS/torch/bin/python" -m pip install --quiet --root-user-action ignore 'onnx~=1.24' 'onnxruntime~=1.32' >&2 ||
    die "pip could not install onnx and onnxruntime. Check that it reaches its index."
  cargo run --manifest-path "$ROOT/Cargo.toml" --release --locked --example train -- \
    --work "$(target_dir)/train" --python "$TOOLS/torch/bin/python" "$@"
}

need_cisco() { need_python_env cisco 'cisco-ai-mcp-scanner~=4.8.7'; }

# In a network namespace of its own, which has no network.
cisco_scan() { unshare --map-root-user --net "$TOOLS/cisco/bin/python" "$ROOT/dev/bench/cisco_scan.py"; }
