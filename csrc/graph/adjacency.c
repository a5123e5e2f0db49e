/* Passes over a weighted graph that is held as a symmetric CSR matrix. */

/* Whether rows first up to last are fit for Louvain as they stand: sorted, with no loop or repeat,
 * with positive weights whose sums cannot overflow, and symmetric. Rows must come in order.
 * cursors starts as a copy of graph.starts, and follows each row's entries left of the diagonal. */
static int is_tidy_graph(cm_csr graph, ptrdiff_t first, ptrdiff_t last, int64_t *cursors) {
    for (ptrdiff_t i = first; i < last; i++) {
        int32_t previous = (int32_t)i;
        for (int64_t e = cursors[i]; e < graph.starts[i + 1]; e++) {
            int32_t j = graph.columns[e];
            double weight = graph.weights[e];
            if (j <= previous || !(weight > 1e-100 && weight < 1e100)) return 0;
            int64_t twin = cursors[j]++;
            if (twin >= graph.starts[j + 1] || graph.columns[twin] != i) return 0;
            if (!(fabs(graph.weights[twin] - weight) <= 1e-13 * weight)) return 0;
            previous = j;
        }
    }
    return 1;
}

CM_INLINE double node_degree(cm_csr graph, ptrdiff_t node) {
    int64_t first = graph.starts[node];
    return series_sum(graph.weights + first, graph.starts[node + 1] - first, 1, 0, 0);
}

/* The modularity of labels from 0 to rows - 1. totals is scratch, a double a node. */
static double measure_modularity(cm_csr graph, const int32_t *labels, double resolution,
                                 double *totals) {
    memset(totals, 0, graph.rows * sizeof *totals);
    double total = 0, within[4] = {0}, expected = 0;
    for (ptrdiff_t i = 0; i < graph.rows; i++) {
        double degree = node_degree(graph, i);
        totals[labels[i]] += degree;
        total += degree;
        /* A table lookup in place of a branch that would be wrong one time in four. */
        static const double share[2] = {0, 1};
        int64_t e = graph.starts[i], end = graph.starts[i + 1];
        for (; e + 4 <= end; e += 4)
            for (int k = 0; k < 4; k++)
                within[k] +=
                    graph.weights[e + k] * share[labels[graph.columns[e + k]] == labels[i]];
        for (; e < end; e++)
            within[0] += graph.weights[e] * share[labels[graph.columns[e]] == labels[i]];
    }
    if (total == 0) return 0;
    for (ptrdiff_t i = 0; i < graph.rows; i++)
        expected += (totals[i] / total) * (totals[i] / total);
    return (within[0] + within[1] + within[2] + within[3]) / total - resolution * expected;
}

/* Fills inner with the edges inside groups, each group's scaled to a total of 1. Its arrays have
 * room for all of graph. totals is scratch, a double a node. */
static void isolate_groups(cm_csr graph, const int32_t *labels, double *totals, cm_csr inner) {
    memset(totals, 0, graph.rows * sizeof *totals);
    int64_t kept = inner.starts[0] = 0;
    for (ptrdiff_t i = 0; i < graph.rows; i++) {
        int32_t group = labels[i];
        for (int64_t e = graph.starts[i], end = graph.starts[i + 1]; e < end; e++) {
            inner.weights[kept] = graph.weights[e];
            inner.columns[kept] = graph.columns[e];
            kept += labels[graph.columns[e]] == group;
        }
        inner.starts[i + 1] = kept;
        totals[group] += node_degree(inner, i);
    }
    for (ptrdiff_t i = 0; i < graph.rows; i++) {
        double total = totals[labels[i]];
        for (int64_t e = inner.starts[i]; e < inner.starts[i + 1]; e++) inner.weights[e] /= total;
    }
}

/* Gives each connected piece of each group a label of its own, in order of first appearance.
 * Parting pieces never lowers the modularity. unseen and queue are scratch, of rows + 1 each. */
static void split_pieces(cm_csr graph, int32_t *labels, int32_t *unseen, int32_t *queue) {
    memset(unseen, 0, graph.rows * sizeof *unseen);
    for (ptrdiff_t i = 0; i < graph.rows; i++) unseen[labels[i]]++;
    int32_t pieces = 0;
    for (int32_t root = 0; root < graph.rows; root++) {
        /* A node that has been reached holds the complement of its new label. */
        int32_t group = labels[root], piece = ~pieces;
        if (group < 0) continue;
        labels[queue[0] = root] = piece;
        ptrdiff_t reached = 1;
        for (ptrdiff_t next = 0; next < reached && reached < unseen[group]; next++)
            for (int64_t e = graph.starts[queue[next]]; e < graph.starts[queue[next] + 1]; e++)
                if (labels[graph.columns[e]] == group)
                    labels[queue[reached++] = graph.columns[e]] = piece;
        unseen[group] -= (int32_t)reached;
        pieces++;
    }
    for (ptrdiff_t i = 0; i < graph.rows; i++) labels[i] = ~labels[i];
}
