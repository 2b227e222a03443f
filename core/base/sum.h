/* Compensated summation (Knuth's two-sum): `struct sum total = {0}`. */
#pragma once

struct sum {
    double rounded;
    double lost;
};

static inline void sum_add(struct sum *sum, double value)
{
    double total = sum->rounded + value;
    double kept = total - sum->rounded;
    sum->lost += (sum->rounded - (total - kept)) + (value - kept);
    sum->rounded = total;
}

static inline double sum_value(struct sum sum)
{
    return sum.rounded + sum.lost;
}
