//! The direct parents of the classes that rules/trees.dl leaves out of the reasoning.

use itertools::Itertools;

use super::hierarchy::Hierarchy;

/// Each class's written parents if it hangs, and none if it is an anchor.
pub struct Hanging {
    parents: Vec<Vec<u32>>,
    /// The hanging classes, each after its parents.
    downward: Vec<u32>,
    /// The longest way up to an anchor.
    depth: Vec<usize>,
}

impl Hanging {
    /// `None` if the classes hang in a cycle.
    pub fn new(parents: Vec<Vec<u32>>) -> Option<Self> {
        let mut children = vec![Vec::new(); parents.len()];
        for (child, parents) in (0..).zip(&parents) {
            parents.iter().for_each(|&parent| children[parent as usize].push(child));
        }
        let mut waiting = parents.iter().map(Vec::len).collect_vec();
        let mut open =
            (0..).zip(&waiting).filter_map(|(class, &n)| (n == 0).then_some(class)).collect_vec();
        let (mut downward, mut depth) = (Vec::new(), vec![0; parents.len()]);
        while let Some(parent) = open.pop() {
            for &child in &children[parent as usize] {
                let at = child as usize;
                depth[at] = depth[at].max(depth[parent as usize] + 1);
                waiting[at] -= 1;
                if waiting[at] == 0 {
                    open.push(child);
                    downward.push(child);
                }
            }
        }
        waiting.iter().all(|&n| n == 0).then_some(Hanging { parents, downward, depth })
    }

    /// The classes directly over each class, and those equivalent to it. `anchors` has all that is
    /// over each class that does not hang.
    pub fn direct(&self, anchors: &Hierarchy, bottom: u32) -> Vec<Vec<u32>> {
        let mut direct = anchors.lowest(&anchors.0, true);
        let mut seen_from = vec![u32::MAX; direct.len()];
        for &class in &self.downward {
            let parents = self.lowest_parents(class, anchors, &direct, &mut seen_from);
            let equals = |&parent: &u32| {
                let over = direct[parent as usize].iter().copied();
                over.filter(move |&other| anchors.is_under(other, parent)).chain([parent])
            };
            let is_empty = |&parent: &u32| direct[parent as usize] == [bottom];
            direct[class as usize] = match self.parents[class as usize].iter().any(is_empty) {
                true => vec![bottom],
                false => parents.iter().flat_map(equals).sorted_unstable().dedup().collect(),
            };
        }
        direct
    }

    /// The written parents of `class` that are not strictly over another of them.
    fn lowest_parents(
        &self,
        class: u32,
        anchors: &Hierarchy,
        direct: &[Vec<u32>],
        seen_from: &mut [u32],
    ) -> Vec<u32> {
        let mut parents = self.parents[class as usize].clone();
        if parents.len() == 1 {
            return parents;
        }
        let depth = |class: u32| self.depth[class as usize];
        // Going up only ever lessens the depth, so the search can stop at the shallowest parent's.
        let least = parents.iter().map(|&parent| depth(parent)).min().unwrap_or(0);
        let (mut open, mut reached) = (parents.clone(), Vec::new());
        while let Some(below) = open.pop() {
            for &over in direct[below as usize].iter().filter(|_| depth(below) > least) {
                if std::mem::replace(&mut seen_from[over as usize], class) != class {
                    if depth(over) == 0 { &mut reached } else { &mut open }.push(over);
                }
            }
        }
        let written = parents.iter().copied().filter(|&parent| depth(parent) == 0).collect_vec();
        parents.retain(|&parent| {
            let is_under = |&anchor: &u32| anchors.is_under(anchor, parent);
            let is_strictly_under =
                |anchor: &u32| is_under(anchor) && !anchors.is_under(parent, *anchor);
            seen_from[parent as usize] != class
                && (depth(parent) > 0
                    || !(reached.iter().any(is_under) || written.iter().any(is_strictly_under)))
        });
        parents
    }
}
