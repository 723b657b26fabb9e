//! What is known of a line, and so of its pass.

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        /// The framework's first line of a pass.
        const START = 1;
        /// The framework's last line of a pass.
        const END = 1 << 1;
        /// The framework says that the pass is still running.
        const BUSY = 1 << 2;
        /// Belongs to the pass before it, even after that pass's end.
        const TRAILER = 1 << 3;
        /// Such lines alone make no pass.
        const MINOR = 1 << 4;
        /// Belongs to no pass.
        const ASIDE = 1 << 5;
        /// Proves a change, with no need for contrast.
        const CHANGED = 1 << 6;
        const UNCHANGED = 1 << 7;
        /// Its words and values say nothing about change.
        const NEUTRAL = 1 << 8;
        /// The object is being deleted.
        const GONE = 1 << 9;
        const FAILED = 1 << 10;
        const CONFLICT = 1 << 11;
        const GAVE_UP = 1 << 12;
        /// An error that is no fault, such as a cancelled context.
        const HARMLESS = 1 << 13;
        const NOT_FAILED = 1 << 14;
        const STARTUP = 1 << 15;
        const SHUTDOWN = 1 << 16;
        /// The object's life ends, so that what follows under its name is another's.
        const DELETED = 1 << 17;
        /// The logger's name is not that of a controller.
        const ANONYMOUS = 1 << 18;
        /// Reads like the first line of a pass.
        const OPENING = 1 << 19;
        /// Reads like the last line of a pass. On a pass: its last line does.
        const CLOSING = 1 << 20;
        /// Announces work that is under way. On a pass: its last line does.
        const WORKING = 1 << 21;
        /// Speaks of reconciling or syncing.
        const RECONCILING = 1 << 22;
        /// Has a word for failure.
        const TROUBLE = 1 << 23;
        /// Begins with a word for failure.
        const TROUBLE_FIRST = 1 << 24;
        /// Its time is bad; the one it holds is a neighbour's, good for ordering only.
        const UNTIMED = 1 << 25;
        /// The pass saw a new generation or revision.
        const NEW_INPUT = 1 << 26;
        /// A counter moved on since the pass before.
        const ADVANCED = 1 << 27;
        /// The pass wrote, as the log proves by contrast or by stating it.
        const WROTE = 1 << 28;
        /// Its ID is the operator's own counter, which controller-runtime's lines lack.
        const NUMBERED = 1 << 29;
        /// Counts as a verb of writing.
        const WRITES = 1 << 30;
        /// Says what is not so, which announces no call. On a pass: its last line does.
        const DECLINING = 1 << 31;
    }
}
