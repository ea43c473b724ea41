use proptest::{prelude::*, test_runner::RngSeed};
use toolsweep_figures::clustered_interval;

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
    assert_eq!(rounded(&[(50, 50), (0, 50), (0, 50)]), rounded(&[(1, 1), (0, 1), (0, 1)]));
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
