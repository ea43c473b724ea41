//! A 95% interval for a rate whose units come in clusters. `sql/rates.sql` is the same sum.

const Z: f64 = 1.96;

/// Wilson's interval on an effective size, for clusters of `(hits, size)`. `None` where there are no units.
///
/// The size comes from the variance of the ratio between clusters, and is never more than the number of units.
/// Where the data cannot show that variance (one cluster, no hits, or only hits), each cluster is taken to act
/// as one. Clusters of one unit give the plain Wilson interval.
pub fn clustered_interval(clusters: &[(u64, u64)]) -> Option<(f64, f64)> {
    let clusters = clusters.iter().filter(|(_, size)| *size > 0);
    let clusters = clusters.map(|&(hits, size)| (hits.min(size) as f64, size as f64));
    let sum = |term: &dyn Fn(f64, f64) -> f64| clusters.clone().map(|(h, n)| term(h, n)).sum::<f64>();
    let (count, total) = (sum(&|_, _| 1.0), sum(&|_, size| size));
    if count == 0.0 {
        return None;
    }
    let rate = sum(&|hits, _| hits) / total;
    let spread = rate * (1.0 - rate);
    let as_one = total * total / sum(&|_, size| size * size);
    let size = if spread == 0.0 {
        as_one
    } else {
        // Few clusters show their variance badly, so one part in `count` is that of clusters that act as one.
        let observed = sum(&|hits, size| (hits - rate * size).powi(2)) / (total * total * spread);
        total.min(1.0 / (observed * (count - 1.0) / count + 1.0 / (as_one * count)))
    };
    let centre = rate + Z * Z / (2.0 * size);
    let reach = Z * (spread / size + Z * Z / (4.0 * size * size)).sqrt();
    let scale = 1.0 + Z * Z / size;
    Some((((centre - reach) / scale).clamp(0.0, rate), ((centre + reach) / scale).clamp(rate, 1.0)))
}
