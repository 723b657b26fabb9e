//! One object's story.
