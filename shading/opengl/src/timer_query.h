#pragma once

#include "egl/context.h"

namespace texkiln::gl {

/// Adds to `milliseconds` the GPU time of the commands issued during its lifetime. The destructor waits for them.
class TimerQuery {
 public:
  explicit TimerQuery(double& milliseconds) : milliseconds_(milliseconds) {
    glGenQueries(1, &query_);
    glBeginQuery(GL_TIME_ELAPSED, query_);
  }
  ~TimerQuery() {
    glEndQuery(GL_TIME_ELAPSED);
    GLuint64 nanoseconds = 0;
    glGetQueryObjectui64v(query_, GL_QUERY_RESULT, &nanoseconds);
    glDeleteQueries(1, &query_);
    milliseconds_ += static_cast<double>(nanoseconds) / 1e6;
  }
  TimerQuery(const TimerQuery&) = delete;
  TimerQuery& operator=(const TimerQuery&) = delete;

 private:
  double& milliseconds_;
  GLuint query_ = 0;
};

}  // namespace texkiln::gl
