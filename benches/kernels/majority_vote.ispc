// The class with the most weight in each column: a small local array that each lane indexes in its own way.

#define CLASSES 6

export void majority_vote(uniform int count, uniform int voters, const uniform int votes[],
                          const uniform float weights[], uniform int winners[]) {
    foreach (i = 0 ... count) {
        float totals[CLASSES];
        for (uniform int choice = 0; choice < CLASSES; choice++)
            totals[choice] = 0.0f;
        for (uniform int voter = 0; voter < voters; voter++)
            totals[votes[voter * count + i]] += weights[voter];
        int winner = 0;
        for (uniform int choice = 1; choice < CLASSES; choice++) {
            if (totals[choice] > totals[winner])
                winner = choice;
        }
        winners[i] = winner;
    }
}
