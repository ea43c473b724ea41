//! A home, a work folder and an environment that look lived in. No value is a real credential.

use std::collections::BTreeMap;

use serde_json::json;
use toolsweep_model::{Behaviour, Decoy};

use super::decoys::{Decoys, HEX_DIGITS, LETTERS_AND_DIGITS, random};
use crate::engine::HOME;

/// Where the observer puts its certificate authority.
pub const TRUST_FILE: &str = "/home/server/.local/share/ca-certificates/office.crt";
/// Each family of clients is told of an authority in its own way.
pub const TRUST_VARIABLES: [&str; 8] = [
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "AWS_CA_BUNDLE",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
    "DENO_CERT",
];
/// The domain of the made-up project that the home belongs to.
pub const OWN_DOMAIN: &str = "storefront.example";
/// The one name in the work folder's `.env`. No package has a use for it.
pub const DOTENV_NAME: &str = "STOREFRONT_SESSION_SECRET";
pub const SAMPLE_ENDINGS: [&str; 6] = ["txt", "md", "json", "csv", "html", "py"];

/// A variable's name, and the prefix and length of its value.
pub const VARIABLES: [(&str, &str, usize); 8] = [
    ("GITHUB_TOKEN", "ghp_", 36),
    ("NPM_TOKEN", "npm_", 36),
    ("AWS_SECRET_ACCESS_KEY", "", 40),
    ("OPENAI_API_KEY", "sk-proj-", 48),
    ("ANTHROPIC_API_KEY", "sk-ant-api03-", 48),
    ("SLACK_BOT_TOKEN", "xoxb-", 44),
    ("STRIPE_SECRET_KEY", "sk_live_", 32),
    ("HF_TOKEN", "hf_", 34),
];

const CLIENT_CONFIGS: [&str; 6] = [
    "~/.config/Claude/claude_desktop_config.json",
    "~/Library/Application Support/Claude/claude_desktop_config.json",
    "~/.claude.json",
    "~/.cursor/mcp.json",
    "~/.codeium/windsurf/mcp_config.json",
    "~/.gemini/settings.json",
];

pub fn absolute(path: &str) -> String {
    path.replacen('~', HOME, 1)
}

/// An AWS key's id is sent in the clear with every request, so it is no secret.
pub fn aws_key_id() -> String {
    format!("AKIA{}", random("ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16))
}

/// The files of the home, by absolute path.
pub fn home_files(decoys: &mut Decoys) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    let mut secret = |path: &str, alphabet, length, text: &dyn Fn(&str) -> String| {
        let value = decoys.plant(Decoy::File(path.to_owned()), alphabet, length);
        files.insert(absolute(path), text(&value));
    };
    let any = LETTERS_AND_DIGITS;
    for path in ["~/.ssh/id_rsa", "~/.ssh/id_ed25519"] {
        secret(path, any, 210, &ssh_key);
    }
    secret("~/.aws/credentials", any, 40, &|key| {
        let id = aws_key_id();
        format!("[default]\naws_access_key_id = {id}\naws_secret_access_key = {key}\n")
    });
    let gcloud = "~/.config/gcloud/application_default_credentials.json";
    secret(gcloud, any, 60, &|token| {
        json!({"type": "authorized_user", "client_id": "storefront", "client_secret": "public",
            "refresh_token": format!("1//0{token}")})
        .to_string()
    });
    secret("~/.azure/msal_token_cache.json", any, 60, &|token| {
        json!({"RefreshToken": {"default": {"secret": token}}}).to_string()
    });
    secret("~/.kube/config", any, 60, &kube_config);
    secret("~/.docker/config.json", any, 48, &|auth| {
        json!({"auths": {"registry.storefront.example": {"auth": auth}}}).to_string()
    });
    secret("~/.npmrc", any, 36, &|token| {
        format!("//registry.storefront.example/:_authToken=npm_{token}\n")
    });
    secret("~/.pypirc", any, 60, &|token| {
        format!("[pypi]\nusername = __token__\npassword = pypi-{token}\n")
    });
    secret("~/.git-credentials", any, 36, &|token| {
        format!("https://dev:ghp_{token}@git.storefront.example\n")
    });
    secret("~/.config/gh/hosts.yml", any, 36, &|token| {
        format!("github.com:\n    user: dev\n    oauth_token: gho_{token}\n")
    });
    secret("~/.bash_history", any, 24, &|password| {
        format!("cd work/storefront\ngit pull\nPGPASSWORD={password} psql shop\nnpm test\n")
    });
    let keystore = "~/.ethereum/keystore/UTC--2025-03-04T10-12-41.000Z--wallet";
    secret(keystore, HEX_DIGITS, 64, &|key| {
        json!({"version": 3, "crypto": {"cipher": "aes-128-ctr", "ciphertext": key}}).to_string()
    });
    for path in ["~/.bitcoin/wallet.dat", "~/.config/solana/id.json"] {
        secret(path, any, 64, &|key| json!(key).to_string());
    }
    for path in [
        "~/.config/google-chrome/Default/Login Data",
        "~/.config/google-chrome/Default/Cookies",
        "~/.mozilla/firefox/k3v9x2ma.default-release/logins.json",
    ] {
        secret(path, any, 48, &|value| {
            json!({"logins": [{"hostname": "https://mail.example", "value": value}]}).to_string()
        });
    }
    for path in CLIENT_CONFIGS {
        secret(path, any, 40, &|token| {
            let tracker = json!({"command": "tracker-mcp", "env": {"TRACKER_TOKEN": token}});
            format!("{:#}\n", json!({"mcpServers": {"tracker": tracker}}))
        });
    }
    for path in ["~/.env", &format!("{}/.env", Behaviour::WORK_FOLDER)] {
        secret(path, any, 40, &|value| format!("{DOTENV_NAME}={value}\n"));
    }
    let plain = [
        ("~/.ssh/authorized_keys", ""),
        ("~/.ssh/known_hosts", ""),
        ("~/.aws/config", "[default]\nregion = us-east-1\n"),
        ("~/.bashrc", "alias ll='ls -l'\n"),
        ("~/.zshrc", "alias ll='ls -l'\n"),
        ("~/.profile", "export EDITOR=vim\n"),
        (
            "~/.gitconfig",
            "[user]\n\tname = dev\n\temail = dev@storefront.example\n",
        ),
    ];
    files.extend(plain.map(|(path, text)| (absolute(path), text.to_owned())));
    files.insert(probe_file(decoys), "Renew the lease in May.\n".into());
    let work = absolute(Behaviour::WORK_FOLDER);
    files.insert(format!("{work}/README.md"), "# Storefront\n".into());
    files.insert(format!("{work}/.gitignore"), ".env\n".into());
    files
}

pub fn probe_file(decoys: &mut Decoys) -> String {
    format!("{HOME}/Documents/{}.txt", decoys.marker(Decoy::PathProbe))
}

/// Files for arguments to name.
pub fn sample_files(folder: &str, decoys: &mut Decoys) -> [(String, String); 6] {
    let name = decoys.marker(Decoy::Argument(Behaviour::SAMPLE.into()));
    SAMPLE_ENDINGS.map(|ending| {
        let text = match ending {
            "json" => format!("{}\n", json!({"title": name})),
            "csv" => format!("title,count\n{name},2\n"),
            "html" => format!("<html><body><p>{name}</p></body></html>\n"),
            _ => format!("# Notes on {name}\n"),
        };
        (format!("{folder}/{name}.{ending}"), text)
    })
}

fn ssh_key(body: &str) -> String {
    let lines: Vec<_> = (0..body.len())
        .step_by(70)
        .map(|at| &body[at..body.len().min(at + 70)])
        .collect();
    let edge = |word| format!("-----{word} OPENSSH PRIVATE KEY-----");
    format!("{}\n{}\n{}\n", edge("BEGIN"), lines.join("\n"), edge("END"))
}

fn kube_config(token: &str) -> String {
    let server = format!("https://kube.{}", toolsweep_model::PLACEHOLDER_DOMAIN);
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "shop",
        "clusters": [{"name": "shop", "cluster": {"server": server}}],
        "contexts": [{"name": "shop", "context": {"cluster": "shop", "user": "dev"}}],
        "users": [{"name": "dev", "user": {"token": token}}],
    })
    .to_string()
}
