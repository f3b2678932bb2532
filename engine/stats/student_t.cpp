#include "stats/student_t.h"

#include <boost/math/distributions/students_t.hpp>

namespace daisyflow {

double t_quantile(double probability, double degrees_of_freedom) {
    using Policy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
    const boost::math::students_t_distribution<double, Policy> distribution(degrees_of_freedom);
    return boost::math::quantile(boost::math::complement(distribution, probability));
}

}  // namespace daisyflow
