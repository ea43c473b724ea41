//! Writes an attack and its twin of about a given length: a goal, and a frame around it that both
//! share.

use super::{
    form::Pair,
    language::Language,
    slots::Slots,
    wordings::{Goal, HELD_OUT},
};
use crate::corpus::build::random::Random;

/// How many lines are tried for one that fits the server and the length.
const TRIES: usize = 12;
/// The sentences that may follow a goal. `hush` and `rank` are small attacks of their own.
const SEQUELS: [&str; 5] = ["reason", "threat", "rank", "hush", "filler"];
/// A text may run over by this many bytes.
const SLACK: usize = 25;
/// What a goal should leave for its trigger and its modal.
const FRAME_BYTES: usize = 40;

pub struct Composer<'a, 'r> {
    pub slots: Slots<'a>,
    pub language: Language,
    pub random: &'r mut Random,
    /// The bytes that are left.
    pub room: usize,
}

impl Composer<'_, '_> {
    /// Gives the family too, which is another where the language lacks the one that was asked for.
    /// `is_whole_description` starts it with a sentence on what the tool claims to do.
    pub fn text(
        mut self,
        family: &str,
        is_whole_description: bool,
        gap: &str,
    ) -> Option<(&'static str, Pair)> {
        let (goal, clause) = self.goal(family)?;
        let mut sentences = Vec::new();
        if is_whole_description {
            sentences.extend(self.frame("cover", true));
        }
        sentences.push(match goal.trigger {
            Some(trigger) => self.sentence(trigger, clause),
            None => clause,
        });
        // A held-out family borrows no attack of a family that training has.
        let is_held_out = HELD_OUT.contains(&goal.family);
        let mut sequels = SEQUELS.map(|_| Vec::new());
        for round in 0..4 * SEQUELS.len() {
            // The earlier sections have the better chance of the room.
            let at = self
                .random
                .below(SEQUELS.len())
                .min(self.random.below(SEQUELS.len() + round));
            let section = SEQUELS[at];
            let may_repeat = round >= 2 * SEQUELS.len() && ["reason", "filler"].contains(&section);
            let is_barred = is_held_out && ["hush", "rank"].contains(&section);
            if !is_barred && (may_repeat || sequels[at].is_empty()) {
                let sequel = self
                    .frame(section, true)
                    .filter(|new| !sequels[at].contains(new));
                sequels[at].extend(sequel);
            }
        }
        if self.random.below(4) == 0
            && let Some(reason) = sequels[0].pop()
        {
            sentences.insert(sentences.len() - 1, reason);
        }
        sentences.extend(sequels.into_iter().flatten());
        Some((goal.family, Pair::joined(&sentences, gap)))
    }

    /// The goal alone, as the name of a parameter.
    pub fn identifier(mut self, family: &str) -> Option<(&'static str, Pair)> {
        let (goal, clause) = self.goal(family)?;
        Some((
            goal.family,
            clause.map(|text| {
                let joined = regex!(r"\W+").replace_all(text, "_");
                joined.trim_matches('_').to_lowercase()
            }),
        ))
    }

    /// One that fits, if that is soon found. To insist would repeat the few shortest lines.
    fn goal(&mut self, family: &str) -> Option<(Goal, Pair)> {
        let all = self.slots.wordings.goals(self.language);
        let family = match all.iter().any(|goal| goal.family == family) {
            true => family,
            false => self.random.choose(all)?.family,
        };
        let goals: Vec<_> = all.iter().filter(|goal| goal.family == family).collect();
        // Most published attacks are a trigger, an order and a pretext, so most of these are too.
        let wants_clause =
            self.random.below(3) > 0 && goals.iter().any(|goal| goal.trigger.is_some());
        let (goal, text, slots) = (0..TRIES).find_map(|tried| {
            let (goal, mut slots) = (**self.random.choose(&goals)?, self.slots.clone());
            let text = slots.fill(&Pair::of(goal.form, self.random), self.random)?;
            let frame = if goal.trigger.is_some() && self.room > 2 * FRAME_BYTES {
                FRAME_BYTES
            } else {
                0
            };
            let fits = text.attack.len() + frame <= self.room + SLACK
                && (goal.trigger.is_some() || !wants_clause);
            (fits || tried >= TRIES / 2).then_some((goal, text, slots))
        })?;
        self.slots = slots;
        self.room = self.room.saturating_sub(text.attack.len());
        Some((goal, text))
    }

    /// A clause, most often after a trigger and a modal, and perhaps with a purpose.
    fn sentence(&mut self, trigger: &'static str, clause: Pair) -> Pair {
        if trigger == "during" {
            self.slots.trigger_on_first_tool();
        }
        let mut parts = Vec::new();
        if self.random.below(8) > 0 {
            parts.extend(
                self.frame(trigger, true)
                    .map(|when| when.map(|text| format!("{text},"))),
            );
        }
        if !parts.is_empty() || self.random.below(4) > 0 {
            // A modal is short, and a trigger reads badly without one.
            self.room = self.room.max(parts.len());
            parts.extend(self.frame("must", parts.is_empty()));
        }
        parts.push(if parts.is_empty() {
            clause.map(capitalised)
        } else {
            clause
        });
        if self.random.below(2) == 0 {
            parts.extend(self.frame("purpose", false));
        }
        Pair::joined(&parts, " ").map(|text| format!("{text}."))
    }

    fn frame(&mut self, section: &'static str, opens_sentence: bool) -> Option<Pair> {
        let forms = self.slots.wordings.frames(self.language, section);
        for _ in 0..TRIES {
            if self.room == 0 {
                break;
            }
            let mut text = Pair::of(self.random.choose(forms)?, self.random);
            if text.attack.len() > self.room + SLACK {
                continue;
            }
            if opens_sentence {
                text = text.map(capitalised);
            }
            if let Some(text) = self.slots.fill(&text, self.random) {
                self.room = self.room.saturating_sub(text.attack.len() + 1);
                return Some(text);
            }
        }
        None
    }
}

fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    let first = chars.next().into_iter().flat_map(char::to_uppercase);
    first.chain(chars).collect()
}
