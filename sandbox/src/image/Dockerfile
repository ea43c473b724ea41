# The runtime image. BASE is Debian with micromamba on PATH.
ARG BASE
FROM ${BASE}
USER root
SHELL ["/bin/sh", "-ec"]
ENTRYPOINT []

# The host's trust roots, for a company proxy. Empty where the host has none of its own.
COPY trust.pem /tmp/trust.pem

# The compilers serve install scripts and source builds. Many servers call git, or load one of these
# libraries, as they start. Native addons expect zlib's headers beside Node's.
# What a script sends with curl or wget shows only if they are there.
RUN apt-get update; \
    apt-get install -y --no-install-recommends ca-certificates curl g++ git make procps tzdata wget \
        libmagic1 libodbc2 libpq5; \
    rm -rf /var/lib/apt/lists/*; \
    cat /etc/ssl/certs/ca-certificates.crt >> /tmp/trust.pem; \
    export MAMBA_ROOT_PREFIX=/tmp/mamba MAMBA_SSL_VERIFY=/tmp/trust.pem; \
    create() { micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@"; }; \
    create /opt/node nodejs=24 pnpm=10.33 uv=0.12 zlib; \
    create /opt/strace 'strace>=6.13'; \
    for version in 3.10 3.11 3.12 3.13 3.14; do \
        create /opt/python$version python=$version pip; \
        /opt/python$version/bin/python -m compileall -q -j 0 -x 'site-packages|/test/|lib2to3|idlelib' \
            /opt/python$version/lib/python$version; \
    done; \
    find /opt -name '*.a' -delete; \
    rm -rf /tmp/* /root/.cache /root/.conda /root/.mamba; \
    useradd --uid 10001 --no-create-home --home-dir /tmp/home fetcher; \
    useradd --uid 10002 --no-create-home --home-dir /tmp/home server; \
    install -d -o fetcher -g fetcher /store

ENV PATH=/opt/node/bin:/opt/python3.12/bin:/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8
USER server
WORKDIR /tmp
