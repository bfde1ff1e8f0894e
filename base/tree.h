/* Walks a forest that is given by each node's parent. */
#pragma once

#include "base/intern.h"

struct tree_node {
    uint32_t parent; /* NO_ID for a root */
    uint32_t key;    /* orders the children of one parent */
};

/* Replaces the content of `order` with the nodes' indices, each before its children and after all
 * that lies under its elder siblings. Items are `size` bytes, and start like a tree_node. */
void tree_preorder(const void *items, size_t count, size_t size, id_vec *order);
#define VEC_PREORDER(vec, order) tree_preorder((vec).items, (vec).count, sizeof *(vec).items, order)
