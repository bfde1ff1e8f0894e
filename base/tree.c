#include "base/tree.h"

#include "base/sort.h"

struct keyed_node {
    uint32_t key, id, parent;
};

void tree_preorder(const void *items, size_t count, size_t size, id_vec *order)
{
    SCOPED(vec_deinit) VEC(struct keyed_node) nodes = {0};
    VEC_RESERVE(nodes, count);
    for (uint32_t id = 0; id < count; id++) {
        struct tree_node node;
        memcpy(&node, (const char *)items + id * size, sizeof node);
        VEC_PUSH(nodes, {node.key, id, node.parent});
    }
    VEC_SORT_BY_ID(nodes);
    /* Both hold and are indexed by ids plus one, so that 0 is the parent of the roots, and none. */
    SCOPED(free_pointer) uint32_t *first_child = xcalloc(count + 1, sizeof *first_child);
    SCOPED(free_pointer) uint32_t *next_sibling = xcalloc(count + 1, sizeof *next_sibling);
    for (size_t at = count; at--;) {
        uint32_t node = nodes.items[at].id + 1, parent = nodes.items[at].parent + 1;
        next_sibling[node] = first_child[parent];
        first_child[parent] = node;
    }
    SCOPED(vec_deinit) id_vec pending = {0};
    VEC_RESERVE(*order, count);
    VEC_PUSH(pending, first_child[0]);
    for (order->count = 0; pending.count;) {
        uint32_t node = pending.items[--pending.count];
        for (; node; node = first_child[node]) {
            VEC_PUSH(*order, node - 1);
            VEC_PUSH(pending, next_sibling[node]);
        }
    }
}
