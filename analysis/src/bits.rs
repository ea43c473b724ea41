//! A small set that is kept in one number.

/// The positions of the bits that are set, lowest first.
pub(crate) fn set_bits(mut rest: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let lowest = (rest != 0).then(|| rest.trailing_zeros())?;
        rest &= rest - 1;
        Some(lowest)
    })
}
