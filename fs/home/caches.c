#include "home/caches.h"

#include <string.h>

#include "sys/attr.h"
#include "ux/path.h"

#define PNPM_STORE "~/.pnpm-store"

static const char downloads[] =
    "~/.npm/_cacache ~/.npm/_npx ~/.local/share/pnpm/store ~/.cache/pnpm " PNPM_STORE " "
    "~/.yarn/berry/cache ~/.yarn/berry/index ~/.yarn/berry/metadata "
    "~/.local/share/yarn/berry/cache ~/.local/share/yarn/berry/index "
    "~/.local/share/yarn/berry/metadata ~/.cache/yarn ~/.bun/install/cache ~/.cache/deno/npm "
    "~/.cache/deno/remote ~/.cache/node/corepack ~/.cache/node-gyp ~/.cache/ms-playwright "
    "~/.cache/puppeteer ~/.cache/Cypress "
    "~/.cache/pip ~/.cache/uv ~/.local/share/uv/python ~/.cache/pypoetry ~/.cache/pre-commit "
    "~/.conda/pkgs ~/.cache/huggingface/hub "
    "~/.cargo/registry ~/.cargo/git ~/go/pkg/mod ~/go/pkg/sumdb "
    "~/.m2/repository ~/.m2/wrapper ~/.gradle/caches/modules-2 ~/.gradle/wrapper ~/.gradle/jdks "
    "~/.ivy2/cache ~/.cache/coursier ~/.nuget/packages ~/.cache/composer ~/.bundle/cache "
    "~/.pub-cache/hosted";

/* The host's build cache has other projects' compiled code, so a job sees only its workspace's. */
static const char builds[] = "~/.cache/go-build";

static const struct cache_use uses[] = {
    {"~/.yarn/berry/cache", ".pnp.cjs", "yarn install"},
    {"~/.local/share/yarn/berry/cache", ".pnp.cjs", "yarn install"},
    {"~/.cache/pypoetry", "poetry.lock", "poetry install"},
    {"~/.cargo/registry", "Cargo.lock", "cargo fetch"},
    {"~/.cargo/git", "Cargo.lock", "cargo fetch"},
    {"~/go/pkg/mod", "go.sum", "go mod download"},
    {"~/.m2/repository", "pom.xml", "mvn dependency:resolve"},
    {"~/.cache/ms-playwright", "package.json", "npx playwright install"},
};

const struct cache_use *caches_find_use(const char *usual)
{
    for (size_t i = 0; i < G_N_ELEMENTS(uses); i++)
        if (strcmp(uses[i].usual, usual) == 0)
            return &uses[i];
    return NULL;
}

static void add(const struct home_job *job, const char *usual, const char *path,
                bool shows_contents, GStrvBuilder *found)
{
    g_autofree char *real = visibility_predict(job->visibility, path);

    if (!real || home_is_too_wide(job, real))
        return;
    visibility_show(job->visibility, path, VISIBLE_ENTRY);
    if (shows_contents)
        visibility_show(job->visibility, path, VISIBLE_ALL);
    g_strv_builder_add_many(found, usual, real, NULL);
}

static void add_all(const struct home_job *job, const char *words, bool shows_contents,
                    GStrvBuilder *found)
{
    EACH_PIECE (usual, words, " ") {
        g_autoptr(GPtrArray) places = home_locate(job, usual);

        EACH (const char, path, places)
            add(job, usual, path, shows_contents, found);
    }
}

/*
 * pnpm makes hard links from its store. For a workspace on another filesystem than HOME, it
 * therefore has a store in the highest directory there that the user can write to.
 */
static void add_other_disks(const struct home_job *job, GStrvBuilder *found)
{
    const dev_t device = attr_device_near(job->workspace);
    g_autofree char *above = g_strdup(job->workspace);

    if (device == attr_device_near(job->home))
        return;
    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        g_autofree char *store = g_strconcat(above, "/", ux_path_name(PNPM_STORE), NULL);

        if (attr_device_near(*above ? above : "/") != device)
            return;
        add(job, PNPM_STORE, store, true, found);
    }
}

char **caches_show(const struct home_job *job)
{
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();

    add_all(job, downloads, true, found);
    add_all(job, builds, false, found);
    add_other_disks(job, found);
    return g_strv_builder_end(found);
}
