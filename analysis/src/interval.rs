//! A 95% interval for a rate whose units come in clusters. The report's `rates.sql` computes the
//! same.

const Z: f64 = 1.96;

/// Wilson's interval on an effective size, for clusters of `(hits, size)`. `None` where there are
/// no units.
///
/// The size comes from the variance of the ratio between clusters, and is never more than the
/// number of units. Where the data cannot show that variance (one cluster, no hits, or only hits),
/// each cluster is taken to act as one. Clusters of one unit give the plain Wilson interval.
pub fn clustered_interval(clusters: &[(u64, u64)]) -> Option<(f64, f64)> {
    let mut sums = Sums::default();
    clusters
        .iter()
        .for_each(|&(hits, size)| sums.add(hits, size));
    sums.interval()
}

/// All that the interval needs of the clusters.
#[derive(Default)]
pub struct Sums {
    pub clusters: f64,
    pub hits: f64,
    pub total: f64,
    hits_squared: f64,
    product: f64,
    size_squared: f64,
}

impl Sums {
    pub fn add(&mut self, hits: u64, size: u64) {
        self.add_cluster(hits.min(size) as f64, size as f64);
    }

    /// A cluster that counts as one unit, whatever its size.
    pub fn add_share(&mut self, share: f64) {
        self.add_cluster(share, 1.0);
    }

    fn add_cluster(&mut self, hits: f64, size: f64) {
        self.clusters += size.min(1.0);
        self.hits += hits;
        self.total += size;
        self.hits_squared += hits * hits;
        self.product += hits * size;
        self.size_squared += size * size;
    }

    pub fn interval(&self) -> Option<(f64, f64)> {
        let Self {
            clusters,
            hits,
            total,
            hits_squared,
            product,
            size_squared,
        } = *self;
        if total == 0.0 {
            return None;
        }
        let rate = hits / total;
        let spread = rate * (1.0 - rate);
        let mut size = total * total / size_squared;
        if spread > 0.0 {
            let residual =
                (hits_squared - 2.0 * rate * product + rate * rate * size_squared).max(0.0);
            // Few clusters show their variance badly, so one share of it is that of clusters that
            // act as one.
            size = total.min(
                total * total * clusters / (residual / spread * (clusters - 1.0) + size_squared),
            );
        }
        let centre = rate + Z * Z / (2.0 * size);
        let reach = Z * (spread / size + Z * Z / (4.0 * size * size)).sqrt();
        let scale = 1.0 + Z * Z / size;
        Some((
            ((centre - reach) / scale).clamp(0.0, rate),
            ((centre + reach) / scale).clamp(rate, 1.0),
        ))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    fn rounded(clusters: &[(u64, u64)]) -> String {
        format!("{:.4?}", clustered_interval(clusters).unwrap())
    }

    #[test]
    fn single_units_give_wilsons_interval() {
        let units: Vec<_> = (0..100).map(|at| (u64::from(at < 10), 1)).collect();
        assert_eq!(rounded(&units), "(0.0552, 0.1744)");
        assert_eq!(clustered_interval(&[(0, 0)]), None);
    }

    #[test]
    fn tools_that_agree_within_a_server_count_as_one() {
        assert_eq!(
            rounded(&[(50, 50), (0, 50), (0, 50)]),
            rounded(&[(1, 1), (0, 1), (0, 1)])
        );
        assert_eq!(rounded(&[(0, 900), (0, 900)]), rounded(&[(0, 1), (0, 1)]));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn holds_the_rate(parts in prop::collection::vec((0..500u64, 1..500u64), 1..30)) {
            let clusters: Vec<_> = parts.iter().map(|&(hits, size)| (hits.min(size), size)).collect();
            let (hits, total) = clusters.iter().fold((0, 0), |sum, next| (sum.0 + next.0, sum.1 + next.1));
            let (rate, (low, high)) = (hits as f64 / total as f64, clustered_interval(&clusters).unwrap());
            prop_assert!(0.0 <= low && low <= rate && rate <= high && high <= 1.0 && low < high);
        }
    }
}
