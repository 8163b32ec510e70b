use std::collections::VecDeque;

/// The start and the end of some output.
#[derive(Clone, Debug, Default)]
pub struct Clipped {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    half: usize,
    total: u64,
}

impl Clipped {
    pub fn keeping(bytes: usize) -> Self {
        Self { half: bytes / 2, ..Self::default() }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.total += bytes.len() as u64;
        let (head, rest) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(&rest[rest.len().saturating_sub(self.half)..]);
        self.tail.drain(..self.tail.len().saturating_sub(self.half));
    }

    /// How many bytes it has been given.
    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    pub fn into_text(mut self) -> String {
        let left_out = self.total - (self.head.len() + self.tail.len()) as u64;
        if left_out > 0 {
            let note = format!("\n[{left_out} bytes left out.]\n");
            self.head.extend(note.bytes());
        }
        self.head.extend(self.tail);
        String::from_utf8_lossy(&self.head).into_owned()
    }
}
