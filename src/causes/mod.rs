//! Why a loop goes round.
