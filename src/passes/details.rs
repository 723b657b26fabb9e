//! What a line adds to its object beside the pass: an error, a reported value, a clue.

use xxhash_rust::xxh3::xxh3_64;

use super::event::{Detail, State};
use super::fields::{CLUES, Fields, is_condition_status, raw};
use super::interpret::Interpreter;
use super::meaning::{Captured, key_words};
use super::pass::Pass;
use super::tokens::tokens;
use super::wording::mix;
use crate::profiles::{Marks, WordClass as Class, word_hash};
use crate::records::json::lookup;
use crate::records::text::contains;
use crate::records::{Shape, Value};

const LONGEST_CLUE: usize = 4096;

impl Interpreter<'_> {
    /// Gives what the error says of its line.
    pub(super) fn failure(&mut self, error: Value<'_>, subject: Option<u32>) -> Marks {
        let subject = subject
            .map(|index| &self.batch.subjects[index as usize])
            .filter(|subject| !subject.mentioned);
        let name = subject.map_or(&[][..], |subject| self.batch.text(subject.name));
        let (masked, meaning) = &*self.memory.error(error, name, self.profiles);
        let text = self.batch.keep(masked.text.as_bytes());
        self.batch.details.push(Detail::Failure {
            key: masked.key,
            progress: masked.progress,
            text,
            nature: masked.nature,
        });
        meaning.wording.marks
            & (Marks::CONFLICT | Marks::GAVE_UP | Marks::HARMLESS | Marks::SHUTDOWN)
    }

    pub(super) fn states(
        &mut self,
        fields: &Fields<'_, '_>,
        line: Pass,
        captured: Option<&Captured>,
    ) {
        if line.has(Marks::NEUTRAL) {
            return;
        }
        if let Some(captured) = captured.filter(|captured| !captured.states.is_empty()) {
            for state in &captured.states {
                let is_telling = |word: &&[u8]| {
                    !self.profiles.classes_of(word).any(&[
                        Class::Wrote,
                        Class::Writing,
                        Class::Filler,
                    ]) && !word.eq_ignore_ascii_case(b"condition")
                };
                let words: Vec<_> =
                    tokens(&state.subject).map(|token| token.text).filter(is_telling).collect();
                let label = if is_condition_status(&state.value) {
                    // Which condition it is: "Ready status changed", or a field beside the message.
                    let named = words.iter().rfind(|word| !word.eq_ignore_ascii_case(b"status"));
                    let keyed = || {
                        let value = &fields.condition?.value;
                        (value.shape != Shape::Nested && contains(&state.subject, b"ondition"))
                            .then_some(&value.raw)
                    };
                    named.or_else(keyed).map(|word| word.to_vec())
                } else {
                    None
                };
                self.state(
                    &label.unwrap_or_else(|| words.join(&b' ')),
                    [0; 2],
                    [&state.from, &state.value, &state.reason],
                    !state.from.is_empty() || is_condition_status(&state.value),
                );
            }
            return;
        }
        if let Some(whole) = fields.condition.filter(|field| field.value.shape == Shape::Nested) {
            let [label, value, reason] = ["type", "status", "reason"]
                .map(|key| lookup(whole.value.raw, &[key]).unwrap_or_default().raw);
            if is_condition_status(value) {
                return self.state(label, [0; 2], [&[], value, reason], true);
            }
        }
        let Some(field) = fields.to.or(fields.state) else { return };
        let [from, reason] = [fields.from, fields.reason].map(raw);
        let value = field.value.raw;
        if value.len() > 80 {
            return;
        }
        let part = fields.part.map_or(0, |part| xxh3_64(part.value.raw) as u32);
        if let Some(condition) = fields.condition.filter(|_| {
            is_condition_status(value)
                || value.eq_ignore_ascii_case(b"true")
                || value.eq_ignore_ascii_case(b"false")
        }) {
            self.state(condition.value.raw, [0; 2], [from, value, reason], true);
        } else if fields.to.is_some() {
            let label = key_words(field.key).skip(1).collect::<Vec<_>>().join(&b' ');
            if fields.from.is_some() || !label.is_empty() {
                self.state(&label, [0, part], [from, value, reason], fields.from.is_some());
            }
        } else {
            // "Scaling up" and "Scaling down" report one value; other lines each report their own.
            let scope = if line.verbs != 0 || line.has(Marks::CHANGED) { 0 } else { line.wording };
            self.state(field.key, [scope, part], [&[], value, reason], false);
        }
    }

    fn state(&mut self, label: &[u8], [scope, part]: [u32; 2], texts: [&[u8]; 3], definite: bool) {
        let subject = mix(word_hash(label), u64::from(scope)) as u32;
        let mut keep = |text: &[u8]| self.batch.keep(&text[..text.len().min(120)]);
        let (label, from, value, reason) =
            (keep(label), keep(texts[0]), keep(texts[1]), keep(texts[2]));
        self.batch.details.push(Detail::State(State {
            subject,
            part: part as u16,
            label,
            from,
            value,
            reason,
            definite,
        }));
    }

    pub(super) fn clues(&mut self, fields: &Fields<'_, '_>, captured: Option<&Captured>) {
        let mut add = |kind, text: &[u8]| {
            let text = self.batch.keep(&text[..text.len().min(LONGEST_CLUE)]);
            self.batch.details.push(Detail::Clue(kind, text));
        };
        for (&kind, field) in CLUES.iter().zip(&fields.clues) {
            if let Some(field) = field {
                add(kind, &field.value.text());
            }
        }
        for (kind, text) in captured.map_or(&[][..], |captured| &captured.clues) {
            add(*kind, text);
        }
    }
}
