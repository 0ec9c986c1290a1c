#include "autorun/autorun.h"

#include "autorun/guard.h"

void autorun_review(const struct git_reviewer *reviewer)
{
    AUTO(survey_clear) struct survey survey;

    survey_init(&survey, reviewer);
    autorun_review_git(&survey);
    autorun_review_tools(&survey);
}
