// Data parallelism over the processes that mpirun starts. Without mpirun there is one process, and all of
// this still works. A build without MPI that is started as several processes throws an InputError.
#pragma once

#include <headlight/nn/module.h>
#include <headlight/optim/accumulate.h>

namespace headlight {

int process_rank();  // from 0; print and write files on rank 0 only
int process_count();

// As accumulate_gradients, for a model whose gradients are clear. Every process passes the same whole batch,
// computes its share of the rows, and ends with the whole batch's gradients and loss.
double accumulate_across_processes(SequenceLayer& model, const std::vector<Tensor>& parameters,
                                   const Tensor& tokens, const Tensor& targets,
                                   AccumulateOptions options = {});

// The same for any loss. `part_of_loss` is asked about this process's rows, by their places in the whole
// batch.
AccumulatedLoss accumulate_across_processes(const std::vector<Tensor>& parameters, Index rows,
                                            const std::function<Tensor(Index begin, Index end)>& part_of_loss,
                                            AccumulateOptions options = {});

// For a loop of your own: replaces each gradient by its sum over the processes, and returns the summed loss.
double sum_across_processes(const std::vector<Tensor>& parameters, double loss);

}  // namespace headlight
