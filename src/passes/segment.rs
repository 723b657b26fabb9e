//! Finds the passes in lines that have no ID: by the framework's start and end messages, else by
//! the object's own repeating first line and the gaps between lines.

use smallvec::SmallVec;

use super::pass::Pass;
use crate::lists::push_lean;
use crate::prefetch::prefetch;
use crate::profiles::Marks;
use crate::records::{Micros, SECOND};

/// Lines gathered before they are cut into passes: enough to see what repeats.
const WINDOW: usize = 96;
/// A silence after which a line may well start a pass.
pub const PAUSE: Micros = SECOND;
/// Lines that a framework writes for one event follow each other this closely.
const ECHO: Micros = SECOND / 20;
/// Templates of the open pass that are remembered.
const MOST_TEMPLATES: usize = 64;
const LONG_SILENCE: Micros = 30 * SECOND;
/// After this long without a start, the framework is taken to have stopped logging them.
const LONGEST_PASS: Micros = 300 * SECOND;

#[derive(Clone, Debug, Default)]
pub struct Segmenter {
    lines: Vec<Pass>,
    open: Option<Pass>,
    /// The open pass's templates. Its own bits for them collide too often to cut a pass by.
    templates: SmallVec<u32, 4>,
    opener: Option<Opener>,
    has_starts: bool,
    has_ends: bool,
    /// The latest line says that a pass has failed and is over.
    has_requeued: bool,
    pub passes: Vec<Pass>,
}

#[derive(Clone, Copy, Debug)]
struct Opener {
    template: u32,
    /// Its words say so too, as in "Reconciling".
    declared: bool,
    /// Where the template also serves for each child: the values that the first line has.
    values: Option<u32>,
    /// It only mentions the object, but the lines that say more all close a pass.
    is_minor: bool,
}

/// How one template occurs in a window.
#[derive(Clone, Copy)]
struct Usage {
    first: Pass,
    count: usize,
    exact_repeats: usize,
    after_pause: usize,
    /// Those after a pause that repeat the first exactly.
    exact_after_pause: usize,
}

impl Segmenter {
    pub fn add(&mut self, line: Pass) {
        push_lean(&mut self.lines, line);
        if self.lines.len() >= WINDOW {
            self.cut();
        }
    }

    pub fn prefetch(&self) {
        prefetch(self.lines.as_ptr_range().end);
    }

    /// The latest line, or the pass that it has gone into.
    pub fn last_line(&mut self) -> Option<&mut Pass> {
        self.lines.last_mut().or(self.open.as_mut())
    }

    pub fn finish(mut self) -> Vec<Pass> {
        self.cut();
        self.close();
        self.passes
    }

    fn cut(&mut self) {
        let mut lines = std::mem::take(&mut self.lines);
        // Loggers of different precision share a file, so only real disorder is sorted out.
        if lines.windows(2).any(|pair| pair[1].start < pair[0].start - SECOND) {
            lines.sort_by_key(|line| line.start);
        }
        // The log's last few lines, or the middle of a long pass, may well have no start.
        let may_go_on = |first: Marks| {
            self.open.is_some_and(|open| {
                open.has(first)
                    && !open.has(Marks::END)
                    && lines.iter().all(|line| line.start - open.start <= LONGEST_PASS)
            })
        };
        let is_within_pass = lines.len() < WINDOW || may_go_on(Marks::START);
        let closings =
            lines.iter().filter(|it| it.marks.contains(Marks::CLOSING | Marks::RECONCILING));
        let still_used = self.opener.is_some_and(|opener| {
            lines.iter().any(|line| line.wording == opener.template)
                || (opener.declared && closings.count() <= 2 && may_go_on(Marks::OPENING))
        });
        self.has_starts =
            (self.has_starts && is_within_pass) || lines.iter().any(|line| line.has(Marks::START));
        self.has_ends = lines.iter().any(|line| line.has(Marks::END));
        if !self.has_starts && !still_used {
            self.opener = learn_opener(&lines);
        }
        for mut line in lines.drain(..) {
            if self.opener.is_some_and(|opener| opener.is_minor && opener.template == line.wording)
            {
                line.marks -= Marks::MINOR;
            }
            let may_repeat = self.open.is_some_and(|open| open.templates & line.templates != 0);
            let mut repeats = may_repeat && self.templates.contains(&line.wording);
            if self.open.as_ref().is_none_or(|open| self.starts_pass(open, &line, repeats)) {
                self.close();
                (self.open, repeats) = (Some(line), false);
                self.templates.clear();
            } else if let Some(open) = &mut self.open {
                open.absorb(&line);
            }
            self.has_requeued =
                line.marks.contains(Marks::FAILED | Marks::CLOSING | Marks::RECONCILING);
            if self.templates.len() < MOST_TEMPLATES && !repeats {
                self.templates.push(line.wording);
            }
        }
        self.lines = lines;
    }

    fn close(&mut self) {
        let is_stray = |pass: &Pass| {
            pass.has(Marks::MINOR)
                || (self.has_starts && !pass.has(Marks::START | Marks::END | Marks::FAILED))
                || (pass.has(Marks::TRAILER) && pass.lines == 1 && !pass.has(Marks::FAILED))
        };
        if let Some(pass) = self.open.take().filter(|pass| !is_stray(pass)) {
            push_lean(&mut self.passes, pass);
        }
    }

    /// `repeats` says that the open pass has the line's template already.
    fn starts_pass(&self, open: &Pass, line: &Pass, repeats: bool) -> bool {
        let gap = line.start - open.end();
        let is_opener = self.opener.is_some_and(|opener| {
            opener.template == line.wording
                && (gap >= PAUSE || opener.values.is_none_or(|values| values == line.values))
        });
        if line.has(Marks::TRAILER) {
            return gap >= PAUSE && line.has(Marks::FAILED | Marks::MINOR);
        }
        if self.has_starts {
            let is_stray = !open.has(Marks::START | Marks::END);
            // The author's first line may have the very words of the framework's.
            let is_echo = self.has_ends
                && open.lines == 1
                && open.has(Marks::START)
                && !open.has(Marks::END)
                && gap <= ECHO;
            return line.has(Marks::START)
                && !is_echo
                && (repeats || is_stray || open.has(Marks::END) || gap >= PAUSE);
        }
        if open.has(Marks::END) {
            let is_second_report = line.has(Marks::END | Marks::FAILED)
                && gap <= ECHO
                && line.last_template != open.last_template
                && (!is_opener || (line.has(Marks::FAILED) && !repeats));
            return !is_second_report;
        }
        // After "error syncing, requeuing", a line that comes again is the retry's.
        if repeats && self.has_requeued && !line.has(Marks::FAILED) {
            return true;
        }
        if is_opener {
            let is_minor = self.opener.is_some_and(|opener| opener.is_minor);
            return repeats || gap >= PAUSE || (is_minor && open.has(Marks::CLOSING));
        }
        if open.has(Marks::MINOR) {
            return gap >= PAUSE;
        }
        let is_declared = self.opener.is_some_and(|opener| opener.declared);
        let follows_error = open.has(Marks::FAILED) && !line.has(Marks::FAILED) && gap >= PAUSE;
        let closes_again = line.marks.contains(Marks::CLOSING | Marks::RECONCILING)
            && line.last_template == open.last_template;
        let follows_silence = !line.has(Marks::END | Marks::CLOSING)
            && (gap >= LONG_SILENCE || (repeats && gap >= PAUSE));
        !is_declared && (follows_error || closes_again || follows_silence)
    }
}

fn learn_opener(lines: &[Pass]) -> Option<Opener> {
    let (usage, opener) = best_opener(lines, Marks::TRAILER | Marks::MINOR)?;
    // A line that comes more often than passes end is no part of them.
    let most = lines.iter().filter(|line| !line.has(Marks::MINOR)).count() + 1;
    if usage.first.has(Marks::CLOSING | Marks::END | Marks::FAILED)
        && let Some((minor, opener)) = best_opener(lines, Marks::TRAILER)
        && minor.first.has(Marks::MINOR)
        && minor.first.verbs == 0
        && (usage.count.div_ceil(2)..=most).contains(&minor.count)
    {
        return Some(Opener { is_minor: true, ..opener });
    }
    Some(opener)
}

fn best_opener(lines: &[Pass], left_out: Marks) -> Option<(Usage, Opener)> {
    let mut usages: Vec<Usage> = Vec::new();
    let mut before: Option<&Pass> = None;
    for line in lines.iter().filter(|line| !line.has(left_out)) {
        let at = usages
            .iter()
            .position(|usage| usage.first.wording == line.wording)
            .unwrap_or_else(|| {
                usages.push(Usage {
                    first: *line,
                    count: 0,
                    exact_repeats: 0,
                    after_pause: 0,
                    exact_after_pause: 0,
                });
                usages.len() - 1
            });
        let usage = &mut usages[at];
        usage.count += 1;
        let is_exact = usage.first.values == line.values && usage.first.numbers == line.numbers;
        let paused = before
            .is_none_or(|before| before.has(Marks::END) || line.start - before.start >= PAUSE);
        usage.exact_repeats += usize::from(is_exact);
        usage.after_pause += usize::from(paused);
        usage.exact_after_pause += usize::from(is_exact && paused);
        before = Some(line);
    }
    // Of equals, the one that came first.
    let best = |fits: &dyn Fn(&Usage) -> bool| {
        usages.iter().rev().filter(|usage| fits(usage)).max_by_key(|usage| usage.after_pause)
    };
    let by_pauses =
        best(&|usage| !usage.first.has(Marks::CLOSING | Marks::END)).or_else(|| best(&|_| true))?;
    // Slow steps outnumber the first line, but there is a last line for each.
    let is_paired = |usage: &Usage| {
        usage.count >= 3
            && usages.iter().any(|other| {
                other.first.has(Marks::CLOSING) && other.count.abs_diff(usage.count) <= 1
            })
    };
    let declared = best(&|usage| {
        usage.first.has(Marks::OPENING)
            && (2 * usage.count >= by_pauses.after_pause || is_paired(usage))
            && (usage.after_pause > 0 || usage.exact_repeats > 1)
    });
    // A log that starts in mid-pass shows its real first line only by repetition.
    let repeating =
        || usages.iter().find(|usage| usage.exact_repeats >= 3).filter(|_| by_pauses.count == 1);
    let chosen = declared.or_else(repeating).unwrap_or(by_pauses);
    let leads = chosen.after_pause >= 3
        && chosen.exact_after_pause == chosen.after_pause
        && chosen.count >= 2 * chosen.exact_repeats - 1;
    let values = leads.then_some(chosen.first.values);
    Some((
        *chosen,
        Opener {
            template: chosen.first.wording,
            declared: declared.is_some(),
            values,
            is_minor: false,
        },
    ))
}
