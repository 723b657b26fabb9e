//! Reads the small files that users edit or redirect output to.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The file as UTF-8, also if it was saved with a byte order mark or as UTF-16.
pub(super) fn open(path: &Path) -> io::Result<BufReader<impl Read + use<>>> {
    Ok(BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path)?)))
}
