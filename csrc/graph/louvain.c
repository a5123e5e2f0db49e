/* Louvain (Blondel, Guillaume, Lambiotte and Lefebvre, 2008).
 *
 * Nodes move to the group that raises the modularity most; groups become the nodes of a coarser
 * graph, which is solved the same way; and, to polish, the finer nodes move again (Rotta and Noack,
 * 2011). A move must gain more than rounding could, so ties cannot make it loop. */

enum { LOUVAIN_BANKS = 4, LOUVAIN_LEVELS = 64, LOUVAIN_VISITS = 256, LOUVAIN_POLL = 1 << 21 };

/* One level's graph. A coarse graph has no loops: their weight stays in degrees. */
typedef struct {
    cm_csr graph;
    double *degrees;
    int32_t *labels, groups;
} louvain_level;

/* Scratch that every level shares, sized for the finest. */
typedef struct {
    double pull; /* resolution / total weight */
    double tolerance;
    uint64_t random;
    cm_interrupt interrupt;
    int64_t work;
    int polish, status;
    double *totals;  /* each group's summed degree */
    double *tally;   /* the weight from one node into each group; all 0 between uses */
    double *banks;   /* the same in LOUVAIN_BANKS parts */
    double *slack;   /* how far each node's own group led its next best, when last it looked */
    int32_t *touched, *queue, *spare;
} louvain_search;

CM_INLINE int louvain_stopped(louvain_search *s, int64_t work) {
    if ((s->work += work + 8) > LOUVAIN_POLL) {
        s->work = 0;
        if (s->interrupt.ask(s->interrupt.context)) s->status = CM_INTERRUPTED;
    }
    return s->status;
}

/* Adds a node's edges to s->tally, lists the groups new to it after the first `listed` of
 * s->touched, and returns the length of the list. Labels run to level->groups inclusive. */
CM_INLINE int32_t louvain_tally(louvain_search *s, const louvain_level *level, int32_t node,
                                int32_t listed) {
    const int32_t *restrict columns = level->graph.columns, *restrict labels = level->labels;
    const double *restrict weights = level->graph.weights;
    double *restrict tally = s->tally, *restrict banks = s->banks;
    int32_t *restrict touched = s->touched;
    int64_t e = level->graph.starts[node], end = level->graph.starts[node + 1];
    if (end - e < 3 * (int64_t)level->groups) {
        for (; e < end; e++) {
            int32_t group = touched[listed] = labels[columns[e]];
            listed += tally[group] == 0;
            tally[group] += weights[e];
        }
        return listed;
    }
    /* With few groups most edges add to the same sum, and separate banks spare each the wait. */
    for (; e + LOUVAIN_BANKS <= end; e += LOUVAIN_BANKS)
        for (int k = 0; k < LOUVAIN_BANKS; k++)
            banks[(ptrdiff_t)labels[columns[e + k]] * LOUVAIN_BANKS + k] += weights[e + k];
    for (; e < end; e++) banks[(ptrdiff_t)labels[columns[e]] * LOUVAIN_BANKS] += weights[e];
    for (int32_t group = 0; group <= level->groups; group++, banks += LOUVAIN_BANKS) {
        double sum = 0;
        for (int k = 0; k < LOUVAIN_BANKS; k++) sum += banks[k], banks[k] = 0;
        touched[listed] = group;
        listed += (tally[group] == 0) & (sum > 0);
        tally[group] += sum;
    }
    return listed;
}

/* Moves a node to its best group, and returns whether that is another. */
CM_INLINE int louvain_visit(louvain_search *s, louvain_level *level, int32_t node) {
    int32_t own = level->labels[node], empty = level->groups, rival = empty;
    double degree = level->degrees[node], pull = s->pull * degree;
    /* A loop pulls towards no group, so for now the node wears the label that no group has. */
    level->labels[node] = empty;
    int32_t listed = louvain_tally(s, level, node, 0);
    double stay = s->tally[own] - pull * (s->totals[own] - degree), best = 0;
    s->tally[own] = s->tally[empty] = s->totals[empty] = 0;
    for (int32_t k = 0; k < listed; k++) {
        int32_t group = s->touched[k];
        double score = s->tally[group] - pull * s->totals[group];
        s->tally[group] = 0;
        if (score > best) best = score, rival = group;
    }
    int moves = best - stay > s->tolerance * degree && rival < level->graph.rows;
    /* After a move the runner-up is unknown, so any loss of a companion calls for another look. */
    s->slack[node] = moves ? 0 : CM_MAX(stay - best, 0);
    level->labels[node] = moves ? rival : own;
    if (moves) {
        s->totals[own] -= degree;
        s->totals[rival] += degree;
        level->groups += rival == empty;
    }
    return moves;
}

/* Renumbers the groups from 0 without gaps, and sums their degrees. */
static void louvain_renumber(louvain_search *s, louvain_level *level) {
    memset(s->spare, -1, level->groups * sizeof *s->spare);
    level->groups = 0;
    for (ptrdiff_t i = 0; i < level->graph.rows; i++) {
        int32_t *number = s->spare + level->labels[i];
        if (*number < 0) s->totals[*number = level->groups++] = 0;
        s->totals[level->labels[i] = *number] += level->degrees[i];
    }
}

/* Visits every node `sweeps` times in random order, and after that only those whose slack the
 * moves of their neighbours have used up. */
static void louvain_move(louvain_search *s, louvain_level *level, int sweeps) {
    cm_csr graph = level->graph;
    int32_t *queue = s->queue;
    for (int32_t i = 0; i < graph.rows; i++) {
        ptrdiff_t j = random_below(&s->random, i + 1);
        queue[i] = i;
        queue[i] = queue[j];
        queue[j] = i;
    }
    for (int sweep = 1; sweep <= sweeps; sweep++) {
        louvain_renumber(s, level);
        for (ptrdiff_t i = 0; sweep < sweeps && i < graph.rows; i++) {
            if (louvain_stopped(s, graph.starts[queue[i] + 1] - graph.starts[queue[i]])) return;
            louvain_visit(s, level, queue[i]);
        }
    }
    /* A node is in the queue, a ring with one place to spare, just while its slack is negative. */
    for (ptrdiff_t i = 0; i < graph.rows; i++) s->slack[i] = -1;
    ptrdiff_t head = 0, tail = graph.rows;
    for (int64_t visits = 0; head != tail && visits < LOUVAIN_VISITS * graph.rows; visits++) {
        int32_t node = queue[head], left = level->labels[node];
        head = head == graph.rows ? 0 : head + 1;
        if (louvain_stopped(s, graph.starts[node + 1] - graph.starts[node])) return;
        if (!louvain_visit(s, level, node)) continue;
        int32_t joined = level->labels[node];
        for (int64_t e = graph.starts[node]; e < graph.starts[node + 1]; e++) {
            int32_t other = graph.columns[e], group = level->labels[other];
            double before = s->slack[other];
            s->slack[other] -= graph.weights[e] * ((group != joined) + (group == left));
            queue[tail] = other;
            tail += (before >= 0) & (s->slack[other] < 0);
            tail = tail > graph.rows ? 0 : tail;
        }
    }
    louvain_renumber(s, level);
}

/* Fills coarse with one node for each group of level. */
static void louvain_coarsen(louvain_search *s, const louvain_level *level, louvain_level *coarse) {
    int32_t *first = s->spare, *next = s->queue;
    memset(first, -1, level->groups * sizeof *first);
    for (int32_t i = (int32_t)level->graph.rows - 1; i >= 0; i--) {
        next[i] = first[level->labels[i]];
        first[level->labels[i]] = i;
    }
    int64_t entries = coarse->graph.starts[0] = 0;
    for (int32_t group = 0; group < level->groups; group++) {
        int32_t listed = 0;
        for (int32_t i = first[group]; i >= 0; i = next[i]) {
            if (louvain_stopped(s, level->graph.starts[i + 1] - level->graph.starts[i])) return;
            listed = louvain_tally(s, level, i, listed);
        }
        for (int32_t k = 0; k < listed; k++) {
            int32_t other = coarse->graph.columns[entries] = s->touched[k];
            coarse->graph.weights[entries] = s->tally[other];
            s->tally[other] = 0;
            entries += other != group;
        }
        coarse->graph.starts[group + 1] = entries;
        coarse->degrees[group] = s->totals[group];
    }
}

/* Finds level's groups, from one for each node. */
static void louvain_solve(louvain_search *s, louvain_level *level, int depth) {
    ptrdiff_t nodes = level->graph.rows;
    for (int32_t i = 0; i < nodes; i++) level->labels[i] = i;
    level->groups = (int32_t)nodes;
    louvain_move(s, level, 2);
    ptrdiff_t groups = level->groups;
    if (s->status || groups == nodes || groups == 1 || depth == LOUVAIN_LEVELS) return;

    int64_t most = CM_MIN(level->graph.starts[nodes], (int64_t)groups * groups) + 1;
    double *block = malloc((most + groups) * (sizeof(double) + sizeof(int32_t)));
    int64_t *starts = malloc((groups + 1) * sizeof *starts);
    if (block && starts) {
        int32_t *columns = (int32_t *)(block + most + groups);
        louvain_level coarse = {{groups, starts, columns, block}, block + most, columns + most, 0};
        louvain_coarsen(s, level, &coarse);
        if (!s->status) louvain_solve(s, &coarse, depth + 1);
        if (!s->status && coarse.groups < groups) {
            for (ptrdiff_t i = 0; i < nodes; i++)
                level->labels[i] = coarse.labels[level->labels[i]];
            if (s->polish) louvain_move(s, level, 1);
            else louvain_renumber(s, level);
        }
    } else {
        s->status = CM_NO_MEMORY;
    }
    free(block);
    free(starts);
}

/* One run on a symmetric graph with at least one edge and only positive weights. */
static int run_louvain(cm_csr graph, double resolution, uint64_t seed, int polish,
                       cm_interrupt interrupt, int32_t *labels, double *modularity) {
    ptrdiff_t room = graph.rows + 2;
    double *reals = calloc((4 + LOUVAIN_BANKS) * room, sizeof *reals);
    int32_t *wholes = malloc(3 * room * sizeof *wholes);
    louvain_search s = {
        .random = seed, .interrupt = interrupt, .polish = polish, .status = CM_NO_MEMORY};
    if (reals && wholes) {
        louvain_level level = {graph, reals, labels, 0};
        s.totals = reals + room, s.tally = reals + 2 * room, s.slack = reals + 3 * room;
        s.banks = reals + 4 * room;
        s.touched = wholes, s.queue = wholes + room, s.spare = wholes + 2 * room;
        double total = 0;
        for (ptrdiff_t i = 0; i < graph.rows; i++)
            total += level.degrees[i] = node_degree(graph, i);
        s.pull = resolution / total;
        s.tolerance = 1e-11 * (1 + resolution);
        s.status = CM_DONE;
        louvain_solve(&s, &level, 0);
    }
    if (!s.status) {
        split_pieces(graph, labels, s.spare, s.queue);
        *modularity = measure_modularity(graph, labels, resolution, s.totals);
    }
    free(reals);
    free(wholes);
    return s.status;
}
