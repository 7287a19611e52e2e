#pragma once

#include "spark/plan/bound_relation.h"

// Spark's programs count on a sort to decide what first, collect_list or row_number then give. The
// engine's threads take rows in any order, so such calls are given the sort's keys.
namespace bergy::spark {

// The keys of the sort that gives the rows their order, if one does.
std::vector<bound::SortKey> OrderOf(const bound::Relation& rows);

// For a call over these rows.
void FollowOrder(const bound::Relation& rows, bound::Summary& call);

// The rows with the results of the window's calls, which follow their order.
bound::Rel WithWindow(bound::Rel rows, bound::Window window);

}  // namespace bergy::spark
