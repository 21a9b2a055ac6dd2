//! Isotonic regression (Zadrozny and Elkan 2002) of one class against the rest.

/// A run of probabilities that share one calibrated value.
struct Pool {
    first: f32,
    last: f32,
    hits: u64,
    rows: u64,
}

impl Pool {
    fn value(&self) -> f32 {
        self.hits as f32 / self.rows as f32
    }
}

pub(super) fn map(probabilities: &mut [f32], hits: &[Option<bool>]) {
    let pools = fit(probabilities, hits);
    for p in probabilities {
        let next = pools.partition_point(|pool| pool.last < *p).min(pools.len() - 1);
        let above = &pools[next];
        *p = match pools[..next].last() {
            Some(below) if *p < above.first => {
                let share = (*p - below.last) / (above.first - below.last);
                below.value() + share * (above.value() - below.value())
            }
            _ => above.value(),
        };
    }
}

/// Pools adjacent violators. There is at least one labelled row.
fn fit(probabilities: &[f32], hits: &[Option<bool>]) -> Vec<Pool> {
    // Numbers without a sign sort as their bits do, and the sign's bit makes room for the hit.
    let key = |(p, hit): (&f32, &Option<bool>)| hit.map(|hit| p.to_bits() << 1 | u32::from(hit));
    let mut keys: Vec<u32> = probabilities.iter().zip(hits).filter_map(key).collect();
    keys.sort_unstable();
    let mut pools: Vec<Pool> = Vec::new();
    for equal in keys.chunk_by(|a, b| a >> 1 == b >> 1) {
        let p = f32::from_bits(equal[0] >> 1);
        let hits = equal.iter().map(|key| u64::from(key & 1)).sum();
        let mut pool = Pool { first: p, last: p, hits, rows: equal.len() as u64 };
        while let Some(below) =
            pools.pop_if(|below| below.hits * pool.rows >= pool.hits * below.rows)
        {
            let (hits, rows) = (below.hits + pool.hits, below.rows + pool.rows);
            pool = Pool { first: below.first, last: p, hits, rows };
        }
        pools.push(pool);
    }
    pools
}
