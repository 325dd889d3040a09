//! Fetching memory ahead of its use.

const LINE: usize = 64;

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
