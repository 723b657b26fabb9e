//! Reads the small files that users edit or redirect output to.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The file as UTF-8, also if it was saved with a byte order mark or as UTF-16.
pub(super) fn open(path: &Path) -> io::Result<BufReader<impl Read + use<>>> {
    File::open(path).map(as_utf8)
}

/// The same for a stream.
pub(crate) fn as_utf8<R: Read>(bytes: R) -> BufReader<impl Read> {
    BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes))
}
