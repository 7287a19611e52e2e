#pragma once

#include <arrow/c/abi.h>

#include "frontends/api/client.h"

// A stream from Python may run Python code for each batch, on the threads of a query.
namespace bergy::python {

// Takes over a stream that `client` is to read, and gives one that the two below know of.
ArrowArrayStream Feeding(ArrowArrayStream* stream, const api::Client* client);

// Whether this thread is making a batch for `client`, whose statement waits for it.
bool IsFeeding(const api::Client* client);

// No other thread may enter Python once it has begun to end. This waits a little for the batches
// that are being made, and makes all later requests fail. The GIL is not held.
void StopFeeding();

}  // namespace bergy::python
