//! Undoes what terminals and browsers do to a copied log: bare carriage returns for line ends, and
//! no-break spaces.

use std::io::{self, BufRead, Read};

use super::text::contains;

const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();

pub struct Retyped<R> {
    input: R,
    ends_in_returns: bool,
    /// The first byte of what may be a no-break space is held back.
    holding: bool,
    output: io::Cursor<Vec<u8>>,
}

fn ends_in_returns(head: &[u8]) -> bool {
    let count = |byte| memchr::memchr_iter(byte, head).count();
    count(b'\r') > 2 * count(b'\n')
}

pub fn is_retyped(head: &[u8]) -> bool {
    !head.is_empty() && (ends_in_returns(head) || contains(head, NO_BREAK_SPACE))
}

impl<R: BufRead> Retyped<R> {
    pub fn new(mut input: R) -> Self {
        let ends_in_returns = input.fill_buf().is_ok_and(ends_in_returns);
        Self { input, ends_in_returns, holding: false, output: io::Cursor::default() }
    }
}

impl<R: BufRead> Read for Retyped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.output.read(buffer)?;
            if count > 0 {
                return Ok(count);
            }
            let chunk = self.input.fill_buf()?;
            let taken = chunk.len();
            if taken == 0 {
                return Ok(0);
            }
            self.output.set_position(0);
            let out = self.output.get_mut();
            out.clear();
            for &byte in chunk {
                let held = std::mem::replace(&mut self.holding, byte == NO_BREAK_SPACE[0]);
                if held && byte != NO_BREAK_SPACE[1] {
                    out.push(NO_BREAK_SPACE[0]);
                }
                match byte {
                    b'\r' if self.ends_in_returns => out.push(b'\n'),
                    _ if held && byte == NO_BREAK_SPACE[1] => out.push(b' '),
                    _ if self.holding => {}
                    _ => out.push(byte),
                }
            }
            self.input.consume(taken);
        }
    }
}
