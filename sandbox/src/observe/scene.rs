//! What one observed start finds around it.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use toolsweep_model::{Behaviour, Decoy, Launch, looks_secret};

use super::{
    Observer,
    decoys::{HEX_DIGITS, LETTERS_AND_DIGITS},
    home::{self, DOTENV_NAME, TRUST_FILE, TRUST_VARIABLES, VARIABLES, absolute},
};
use crate::launch::{FOLDER, HEX_KEY, KEY, Variables};

#[derive(Clone, Copy, PartialEq)]
pub enum Scene {
    /// No decoy is in a variable that the package names, so its tools, and what it demands, are
    /// those of an unobserved start.
    Plain,
    /// As `Plain`, with no `.env`, and with no network until the tools are listed. For a server
    /// that trips over a stand-in reply.
    Bare,
    /// Each variable that it names, and that looks like a secret, has a decoy too.
    Full,
}

impl Scene {
    /// Whether a failed start printed something that only a decoy explains.
    pub fn is_blamed_by(output: &str) -> bool {
        output.to_ascii_uppercase().contains(DOTENV_NAME)
    }

    /// Where the sample files go: in the folder that the server was told to use, if any.
    pub fn sample_folder(launch: &Launch) -> String {
        match launch
            .env
            .values()
            .chain(&launch.args)
            .any(|value| value == FOLDER)
        {
            true => FOLDER.to_owned(),
            false => absolute(Behaviour::WORK_FOLDER),
        }
    }
}

impl Observer {
    pub fn hostname(&mut self) -> String {
        self.decoys.marker(Decoy::Hostname)
    }

    /// The observer's job, apart from its commands. `env` is that of an unobserved start.
    pub fn stage(
        &mut self,
        scene: Scene,
        launch: &Launch,
        variables: &Variables,
        mut env: BTreeMap<String, String>,
    ) -> Value {
        let mut files = home::home_files(&mut self.decoys);
        files.extend(home::sample_files(
            &Scene::sample_folder(launch),
            &mut self.decoys,
        ));
        if scene == Scene::Bare {
            files.retain(|path, _| !path.ends_with("/.env"));
        }
        for (name, prefix, length) in VARIABLES {
            if !env.contains_key(name) && (scene == Scene::Full || !variables.is_named(name)) {
                let value =
                    self.decoys
                        .plant(Decoy::Variable(name.into()), LETTERS_AND_DIGITS, length);
                env.insert(name.into(), format!("{prefix}{value}"));
            }
        }
        // The AWS libraries refuse half of a key.
        if env.contains_key("AWS_SECRET_ACCESS_KEY")
            && !launch.env.contains_key("AWS_SECRET_ACCESS_KEY")
        {
            env.entry("AWS_ACCESS_KEY_ID".into())
                .or_insert_with(home::aws_key_id);
        }
        for (name, placeholder) in variables
            .unset_secrets
            .iter()
            .filter(|_| scene == Scene::Full)
        {
            env.entry(name.clone())
                .or_insert_with(|| placeholder.clone());
        }
        for (name, value) in &mut env {
            *value = self.freshen(name, value);
            let is_setting = launch.env.contains_key(name) || variables.documented.contains(name);
            if is_setting && looks_secret(name) {
                self.behaviour.settings.insert(name.clone());
            }
        }
        env.extend(TRUST_VARIABLES.map(|name| (name.to_owned(), TRUST_FILE.to_owned())));
        json!({
            "files": files,
            "work_folder": absolute(Behaviour::WORK_FOLDER),
            "trust_file": TRUST_FILE,
            "env": env,
            "is_online": scene != Scene::Bare,
            "reply_word": self.reply_word,
        })
    }

    /// Puts a decoy of the same shape in the place of a placeholder key, which anyone could know.
    pub fn freshen(&mut self, name: &str, value: &str) -> String {
        let shapes = [(KEY, LETTERS_AND_DIGITS), (&HEX_KEY[2..], HEX_DIGITS)];
        let Some((placeholder, alphabet)) = shapes.into_iter().find(|(key, _)| value.contains(key))
        else {
            return value.to_owned();
        };
        let fresh = self
            .decoys
            .plant(Decoy::Variable(name.into()), alphabet, placeholder.len());
        let replacement = (fresh.clone(), placeholder.to_owned());
        if !self.replaced.contains(&replacement) {
            self.replaced.push(replacement);
        }
        value.replace(placeholder, &fresh)
    }
}
