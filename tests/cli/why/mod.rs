//! Causes, `--audit` and `explain`.

mod audit;
mod causes;
mod explain;
mod levels;
mod recording;
mod shapes;
