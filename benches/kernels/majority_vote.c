#include "harness.h"

void majority_vote(int count, int voters, const int *votes, const float *weights, int *winners);

enum { COUNT = 1021, VOTERS = 9, CLASSES = 6 };

int main(void) {
    float *weights = random_floats(VOTERS, 0, 1);
    int *votes = NEW(int, VOTERS * COUNT), *winners = NEW(int, COUNT);
    for (int i = 0; i < VOTERS * COUNT; i++)
        votes[i] = random_u32() % CLASSES;

    double ns = MEASURE(majority_vote(COUNT, VOTERS, votes, weights, winners));

    for (int i = 0; i < COUNT; i++) {
        float totals[CLASSES] = {0};
        for (int voter = 0; voter < VOTERS; voter++)
            totals[votes[voter * COUNT + i]] += weights[voter];
        int winner = 0;
        for (int choice = 1; choice < CLASSES; choice++)
            winner = totals[choice] > totals[winner] ? choice : winner;
        expect_equal("winners", i, winners[i], winner);
    }
    return finish(ns);
}
