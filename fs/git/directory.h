/* Where a work tree keeps its objects, refs and index. Paths are canonical. */
#pragma once

/*
 * If WORK_TREE is a linked work tree or a submodule, the directory outside it in which git keeps
 * those. Otherwise NULL.
 */
char *git_directory_outside(const char *work_tree);
