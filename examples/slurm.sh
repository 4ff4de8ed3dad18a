#!/usr/bin/env bash
# Submit with: sbatch slurm.sh
# One rank for each socket keeps a rank's workers near its memory. Heddle gives each rank as many
# workers as it has CPUs, so nothing else needs setting.
#SBATCH --job-name=heddle
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=2
#SBATCH --cpus-per-task=16
#SBATCH --time=00:10:00
set -euo pipefail

# Rank 0 runs main, and the others run its tasks.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  heddle demo cholesky --size 60000 --tile 1024

# Every rank runs main, on its part of a distributed array.
srun --mpi=pmix --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  heddle demo jacobi --size 40000 --output "$SLURM_SUBMIT_DIR/jacobi.npy"
