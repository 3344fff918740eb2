//! Takes a mail out of the S/MIME signature that it was wrapped in. It is not encrypted there, and is not verified here.

/// The object identifier of PKCS #7's plain data, which the content follows.
const DATA: &[u8] = b"\x06\x09\x2A\x86\x48\x86\xF7\x0D\x01\x07\x01";
const PIECE: u8 = 0x04;
/// The content, and within it a list of pieces.
const WRAPPERS: [u8; 2] = [0xA0, 0x24];

pub(super) fn content(signed: &[u8]) -> Option<Vec<u8>> {
    let (mut rest, mut content) = (&signed[memchr::memmem::find(signed, DATA)? + DATA.len()..], Vec::new());
    while let [tag, size, after @ ..] = rest
        && (*tag == PIECE || content.is_empty() && WRAPPERS.contains(tag))
    {
        let (digits, after) = after.split_at_checked(usize::from(size.saturating_sub(0x80)))?;
        let long = || digits.iter().try_fold(0_usize, |sum, digit| Some(sum.checked_mul(256)? + usize::from(*digit)));
        let length = if *size < 0x80 { usize::from(*size) } else { long()? };
        let (piece, after) = after.split_at_checked(if *tag == PIECE { length } else { 0 })?;
        content.extend_from_slice(piece);
        rest = after;
    }
    (!content.is_empty()).then_some(content)
}
