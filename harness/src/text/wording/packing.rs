//! Moving the letters among eight bytes to the front, without a branch.

/// The way to do that for one arrangement of letters and gaps.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    letters: u64,
    /// The bytes that move by one place, then those that move by two, then by four.
    moves: [u64; 3],
    /// How many letters there are.
    pub length: u8,
    /// A bit for each of them, once moved, that came first or after a gap.
    pub starts: u8,
}

static PACKINGS: [Packing; 256] = {
    let mut all = [Packing { letters: 0, moves: [0; 3], length: 0, starts: 0 }; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (mask, place) = (index / 8, index % 8);
        let it = &mut all[mask];
        if mask >> place & 1 == 1 {
            let way = place - it.length as usize;
            it.letters |= 0xff << (8 * place);
            it.moves[0] |= (0xff * (way as u64 & 1)) << (8 * place);
            it.moves[1] |= (0xff * (way as u64 >> 1 & 1)) << (8 * (place - way % 2));
            it.moves[2] |= (0xff * (way as u64 >> 2)) << (8 * (place - way % 4));
            it.starts |= ((!(mask << 1) >> place & 1) as u8) << it.length;
            it.length += 1;
        }
        index += 1;
    }
    all
};

impl Packing {
    /// For bytes that are letters where `mask` has a bit.
    #[inline(always)]
    pub fn of(mask: u8) -> &'static Self {
        &PACKINGS[usize::from(mask)]
    }

    /// The letters, and then zeros.
    #[inline(always)]
    pub fn apply(&self, eight: [u8; 8]) -> [u8; 8] {
        let step = |bytes: u64, (moving, by): (u64, u32)| bytes & !moving | (bytes & moving) >> by;
        let letters = u64::from_le_bytes(eight) & self.letters;
        self.moves.into_iter().zip([8, 16, 32]).fold(letters, step).to_le_bytes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_arrangement_is_packed_as_a_filter_would() {
        for mask in 0..=u8::MAX {
            let mut expected = Vec::from_iter((1..=8).filter(|byte| mask >> (byte - 1) & 1 == 1));
            assert_eq!(usize::from(Packing::of(mask).length), expected.len());
            expected.resize(8, 0);
            assert_eq!(Packing::of(mask).apply([1, 2, 3, 4, 5, 6, 7, 8]), *expected);
        }
    }
}
