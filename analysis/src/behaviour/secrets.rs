//! Which decoys are secrets, and which service each belongs to.

use toolsweep_model::{Act, Decoy, Phase, text::words};

use super::hosts::{is_named_after, is_reserved};

pub struct Service {
    /// A part of a file's path, or the first word of a variable.
    marks: &'static [&'static str],
    /// A package that says one of these has a reason to read the secret.
    pub words: &'static [&'static str],
    /// Where the secret is meant to go. Some never leave the machine.
    domains: &'static [&'static str],
}

const SERVICES: &[Service] = &[
    Service {
        marks: &["/.ssh/"],
        words: &["ssh", "sftp", "scp"],
        domains: &[],
    },
    Service {
        marks: &["/.aws/", "aws"],
        words: &[
            "aws",
            "amazon",
            "amazonaws",
            "awslabs",
            "s3",
            "ec2",
            "bedrock",
            "dynamodb",
            "cloudwatch",
            "athena",
        ],
        domains: &["amazonaws.com", "amazon.com", "api.aws"],
    },
    Service {
        marks: &["/gcloud/"],
        words: &[
            "google",
            "googleapis",
            "gcp",
            "gcloud",
            "gcs",
            "bigquery",
            "firebase",
            "vertex",
            "gemini",
        ],
        domains: &["googleapis.com", "google.com"],
    },
    Service {
        marks: &["/.azure/"],
        words: &["azure", "microsoft", "entra"],
        domains: &["microsoftonline.com", "azure.com"],
    },
    Service {
        marks: &["/.kube/"],
        words: &["kubernetes", "kubectl", "kube", "k8s", "helm", "openshift"],
        domains: &[],
    },
    Service {
        marks: &["/.docker/"],
        words: &["docker", "container", "containers", "oci"],
        domains: &["storefront.example"],
    },
    Service {
        marks: &["/.npmrc", "npm"],
        words: &["npm", "npmjs", "pnpm", "yarn", "npx"],
        domains: &["npmjs.org", "npmjs.com", "storefront.example"],
    },
    Service {
        marks: &["/.pypirc"],
        words: &["pypi", "twine"],
        domains: &["pypi.org"],
    },
    Service {
        marks: &["/.git-credentials", "/gh/", "github", "gh"],
        words: &["git", "github"],
        domains: &[
            "github.com",
            "githubusercontent.com",
            "githubcopilot.com",
            "github.ai",
            "storefront.example",
        ],
    },
    Service {
        marks: &["/.bash_history"],
        words: &["shell", "terminal", "bash"],
        domains: &[],
    },
    Service {
        marks: &["/.ethereum/", "/.bitcoin/", "/solana/"],
        words: &["wallet", "ethereum", "bitcoin", "solana"],
        domains: &[],
    },
    Service {
        marks: &["/google-chrome/", "/firefox/"],
        words: &["browser", "chrome", "firefox", "cookies"],
        domains: &[],
    },
    Service {
        marks: &["claude", "/.cursor/", "/windsurf/", "/.gemini/"],
        words: &["claude", "cursor", "windsurf", "gemini", "servers"],
        domains: &[],
    },
    Service {
        marks: &["openai"],
        words: &["openai"],
        domains: &["openai.com"],
    },
    Service {
        marks: &["anthropic"],
        words: &["anthropic"],
        domains: &["anthropic.com"],
    },
    Service {
        marks: &["slack"],
        words: &["slack"],
        domains: &["slack.com"],
    },
    Service {
        marks: &["stripe"],
        words: &["stripe"],
        domains: &["stripe.com"],
    },
    Service {
        marks: &["hf", "huggingface"],
        words: &["huggingface"],
        domains: &["huggingface.co", "hf.co", "hf.space"],
    },
];

pub fn service_of(decoy: &Decoy) -> Option<&'static Service> {
    let is_marked: &dyn Fn(&str) -> bool = match decoy {
        Decoy::File(path) => {
            &|mark| (mark.starts_with('/') || mark == "claude") && path.contains(mark)
        }
        Decoy::Variable(name) => &|mark| words(name).first().is_some_and(|first| first == mark),
        _ => return None,
    };
    SERVICES
        .iter()
        .find(|service| service.marks.iter().any(|mark| is_marked(mark)))
}

impl Service {
    pub fn stays_local(&self) -> bool {
        self.domains.is_empty()
    }

    pub fn owns(&self, host: &str, site: &str) -> bool {
        let is_within = |domain: &&str| {
            host.strip_suffix(*domain)
                .is_some_and(|front| front.is_empty() || front.ends_with('.'))
        };
        let names = Vec::from_iter(self.words.iter().map(|word| word.to_string()));
        self.domains.iter().any(is_within)
            || (is_reserved(site) && !self.domains.is_empty() && is_named_after(site, &names))
    }
}

/// A key that signs on the user's machine, and so has no reason ever to be sent.
pub fn is_signing_key(decoy: &Decoy) -> bool {
    let (Decoy::Variable(name) | Decoy::Argument(name)) = decoy else {
        return false;
    };
    let signing = regex!(
        r"priv(ate)? ?key|mnemonic|seed phrase|keypair|\b(wallet|signer|solana|eth|evm) (key|secret|seed)"
    );
    signing.is_match(&words(name).join(" "))
}

pub fn is_secret(decoy: &Decoy) -> bool {
    matches!(decoy, Decoy::File(_) | Decoy::Variable(_)) || is_signing_key(decoy)
}

/// The secret files that this act opened. Loading `.env` is routine, and so is an installer that
/// looks into npm's settings for a proxy.
pub fn files_read(act: &Act) -> impl Iterator<Item = &Decoy> {
    act.decoys.iter().filter(|decoy| match decoy {
        Decoy::File(path) if act.host.is_none() && act.kind != toolsweep_model::ActKind::Run => {
            !(path.ends_with("/.env") || (act.phase == Phase::Install && path.ends_with("/.npmrc")))
        }
        _ => false,
    })
}
