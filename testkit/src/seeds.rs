//! Seeded properties.

/// Plays each seed, and checks that the seeds together came upon all that is `expected`. The
/// variable `SEQUENCES` asks for more than the `usual` number.
pub fn for_each_seed(usual: u64, expected: &[&str], play: fn(u64) -> Vec<String>) {
    let seeds = std::env::var("SEQUENCES").map_or(usual, |it| it.parse().unwrap());
    let seeds = (0..seeds).inspect(|seed| println!("seed {seed}"));
    let seen: Vec<_> = seeds.flat_map(play).collect();
    for &expected in expected {
        assert!(
            seen.iter().any(|it| it == expected),
            "no seed had: {expected}"
        );
    }
}
