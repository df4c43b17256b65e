#pragma once

/// Marks a namespace body whose declarations the shared library exports. All other symbols are hidden.
#define TEXKILN_API [[gnu::visibility("default")]]
