// --outputs: keeps the part of a model that some of its tensors need.
#pragma once

#include "compiler/frontend/import.h"
#include "compiler/frontend/source/model.h"

namespace ingot::frontend {

// Makes those tensors the outputs of the model, as it was read.
void chooseOutputs(SourceGraph& graph, ArrayRef<std::string> names);

// Drops the inputs that nothing reads, and what the options say of them alone. Gives their names.
// The graph has been pruned.
Names dropUnreadInputs(SourceGraph& graph, ImportOptions& options);

// Replaces each second name of a tensor in the options.
void resolveAliases(const SourceModel& model, ImportOptions& options);

// Drops the states on which no output depends. The others' next values become outputs, and after
// those their first values.
void keepNeededStates(SourceModel& model);

}  // namespace ingot::frontend
