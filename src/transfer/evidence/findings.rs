//! What the search for evidence returns. The field names are the keys of the JSON.

use serde::Serialize;

use super::statistics::t_test;
use super::{Bearing, Origin, Part, Rate, Settings, Spread};

/// Why transfer works between some domains and not others.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Evidence {
    pub overview: Overview,
    /// Over all the knowledge.
    pub factors: Vec<Factor>,
    /// Over the local and the external knowledge apart, if there are both.
    pub factors_by_part: Vec<Factor>,
    /// The confirmed first, then the strongest.
    pub narrators: Vec<Finding>,
    pub contexts: Vec<Finding>,
    pub narrator_count: Count,
    pub context_count: Count,
    /// Whether every context up to the greatest size was tried.
    pub exhaustive: bool,
    pub settings: Settings,
    /// All that is confirmed or listed, one claim for each entailment of a narrator.
    #[serde(skip)]
    pub claims: Vec<Claim>,
    /// For the narrators, and then for each size of context.
    #[serde(skip)]
    pub spread: Vec<Spread>,
    /// The best few narrators that each domain has, and then the best few contexts.
    #[serde(skip)]
    pub bearing: Vec<Bearing>,
}

/// The transfers as a whole.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Overview {
    pub domains: usize,
    pub entailments: usize,
    pub transfers: usize,
    /// The transfers whose FTI is above zero.
    pub positive: usize,
    pub mean_fti: f64,
    /// The share of FTI's variance that the target alone accounts for.
    pub target_share: f64,
    pub source_share: f64,
}

/// A count of distinct sets of domains.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Count {
    pub tested: usize,
    pub confirmed: usize,
}

/// How one piece of evidence goes with FTI, and whether chance explains that.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Correlation {
    pub gamma: f64,
    /// From the paper's t-test.
    pub p_paper: f64,
    /// From permuting the domains, for this evidence alone.
    pub p: f64,
    /// The same, allowing for all the evidence of its kind. Not computed under the paper's test.
    pub p_family: Option<f64>,
    pub confirmed: bool,
    /// How many transfers γ is taken over.
    pub transfers: usize,
}

impl Correlation {
    /// With no `p_family`, the paper's test decides.
    pub(super) fn new(
        settings: &Settings,
        gamma: f64,
        transfers: usize,
        p: f64,
        p_family: Option<f64>,
    ) -> Self {
        let p_paper = t_test(gamma, transfers);
        // The two come from separate draws, which could put them in an impossible order.
        let p_family = p_family.map(|p_family| p_family.max(p));
        let confirmed = settings.confirms(gamma, p_family.unwrap_or(p_paper));
        Correlation { gamma, p_paper, p, p_family, confirmed, transfers }
    }
}

/// Where an effect lies. This describes the transfers at hand, and is not a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Reading {
    /// Such targets fare the same from any source.
    Target,
    /// It takes a source that matches the target.
    Sharing,
    /// Each accounts for at least a third.
    Mixed,
}

impl Reading {
    /// From how much of the `whole` effect the `target` alone accounts for.
    pub(super) fn new(target: f64, whole: f64) -> Option<Self> {
        match 3.0 * target / whole {
            thirds if !thirds.is_finite() => None,
            ..1.0 => Some(Reading::Sharing),
            ..=2.0 => Some(Reading::Mixed),
            _ => Some(Reading::Target),
        }
    }
}

/// A general factor.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Factor {
    pub name: Rate,
    pub part: Part,
    #[serde(flatten)]
    pub correlation: Correlation,
    /// The rate's mean over the transfers.
    pub mean: f64,
    pub reading: Option<Reading>,
    /// Whether the domains' sizes account for most of γ.
    pub tracks_size: bool,
}

/// A particular narrator or a core context.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub entailments: Vec<String>,
    pub phrases: Vec<String>,
    pub origins: Vec<Option<Origin>>,
    #[serde(flatten)]
    pub correlation: Correlation,
    /// The evidence domains.
    pub domains: Vec<String>,
    /// Other entailments of just these domains, which no test can tell from this one.
    pub alike: Vec<String>,
    /// An entailment of this context whose γ, taken alone, is at least as strong.
    pub carried_by: Option<String>,
    /// The mean FTI from an evidence domain to another.
    pub fti_shared: f64,
    /// The mean FTI from an evidence domain to one outside them.
    pub fti_unshared: f64,
    pub reading: Option<Reading>,
    /// Whether the domains' sizes account for most of γ.
    pub tracks_size: bool,
    /// The further tests of evidence that passed the first. It is confirmed only if all pass.
    pub keys: Vec<KeyCheck>,
}

/// The test of evidence that a domain key determines, wholly or in part.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct KeyCheck {
    pub key: String,
    /// The key's values that the evidence selects.
    pub values: Vec<String>,
    /// Whether the evidence holds in every domain with those values, or only in some.
    pub whole: bool,
    /// From permuting the key's values, allowing for all such evidence of its kind.
    pub p: f64,
    pub passed: bool,
}

/// What a piece of evidence is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Kind {
    Factor { name: Rate, part: Part },
    Narrator { entailments: Vec<String> },
    Context { entailments: Vec<String> },
}

/// A piece of evidence in brief, for comparing two explanations.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Claim {
    #[serde(flatten)]
    pub kind: Kind,
    #[serde(skip)]
    pub phrases: Vec<String>,
    #[serde(flatten)]
    pub correlation: Correlation,
}

/// The evidence that bears on one transfer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PairEvidence {
    pub source: String,
    pub target: String,
    /// `None` if this transfer has no score.
    pub fti: Option<f64>,
    /// The mean FTI into the target from its other sources.
    pub fti_from_others: Option<f64>,
    pub factors: Vec<PairFinding<Factor>>,
    /// Those that hold in the source.
    pub narrators: Vec<PairFinding<Finding>>,
    pub contexts: Vec<PairFinding<Finding>>,
    pub exhaustive: bool,
    pub settings: Settings,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct PairFinding<T> {
    #[serde(flatten)]
    pub evidence: T,
    /// A factor's rate for this pair. For entailments, 1 if the target has them too, or else 0.
    pub embedding: f64,
    /// Whether the evidence speaks for this transfer, or against it.
    pub favourable: bool,
}
