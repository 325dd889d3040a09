//! Fetching memory ahead of its use.

const LINE: usize = 64;

/// How long before its turn a block is fetched.
pub const BLOCKS_AHEAD: usize = 2;

/// More than this would be gone from the cache again before it was used.
const MOST_BYTES: usize = 4 << 20;

/// For an array that is about to be read all over in no order, which would wait for one cache line at a time.
/// Read from end to end, memory streams.
pub fn stream_in<T: Copy>(values: &[T]) {
    if size_of_val(values) <= MOST_BYTES {
        for value in values.iter().step_by(LINE / size_of::<T>()) {
            std::hint::black_box(*value);
        }
    }
}

/// Has the processor begin to fetch a value, and goes on without waiting for it.
#[inline(always)]
pub fn prefetch<T>(value: &T) {
    const NEAREST_CACHE: i32 = 0;
    for offset in (0..size_of::<T>()).step_by(LINE) {
        branches::prefetch_read_data::<u8, NEAREST_CACHE>(std::ptr::from_ref(value).cast::<u8>().wrapping_add(offset));
    }
}
