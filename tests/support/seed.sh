# shellcheck shell=bash
# For the model tests.

# Sets `seed`. Each run tries other operations, unless MODEL_SEED replays those of an earlier one.
choose_seed() {
    seed=${MODEL_SEED-$SRANDOM}
    [[ $seed =~ ^[0-9]{1,10}$ && $((10#$seed >> 32)) = 0 ]] || fail 'MODEL_SEED is no number of 32 bits'
    seed=$((10#$seed))
    announce "MODEL_SEED=$seed"
}
