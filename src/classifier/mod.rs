//! Why a classifier says yes: the best union of conjunctive queries over the ontology.
