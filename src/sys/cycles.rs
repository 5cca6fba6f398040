//! Finding the cycles in a directed graph.

use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::{DiGraphMap, NodeTrait};

/// The nodes that lie on a cycle. It takes linear time, and does not recurse.
pub fn members<Node: NodeTrait>(edges: impl IntoIterator<Item = (Node, Node)>) -> Vec<Node> {
    let graph: DiGraphMap<Node, ()> = edges.into_iter().collect();
    let is_cycle = |group: &Vec<Node>| group.len() > 1 || graph.contains_edge(group[0], group[0]);
    kosaraju_scc(&graph)
        .into_iter()
        .filter(is_cycle)
        .flatten()
        .collect()
}
