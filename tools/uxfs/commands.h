/*
 * The commands of uxfs, which the table in main.c lists. Each gets its own name as ARGV[0], and
 * returns its exit status or a described error.
 */
#pragma once

int uxfs_abort(int argc, char **argv);
int uxfs_approve(int argc, char **argv);
int uxfs_audit(int argc, char **argv);
int uxfs_commit(int argc, char **argv);
int uxfs_diff(int argc, char **argv);
int uxfs_doctor(int argc, char **argv);
int uxfs_fsck(int argc, char **argv);
int uxfs_gc(int argc, char **argv);
int uxfs_init(int argc, char **argv);
int uxfs_list(int argc, char **argv);
int uxfs_log(int argc, char **argv);
int uxfs_mcp(int argc, char **argv);
int uxfs_mount(int argc, char **argv);
int uxfs_mount_helper(int argc, char **argv); /* when uxfs is called as mount.fuse.uxfs */
int uxfs_pack(int argc, char **argv);
int uxfs_policy(int argc, char **argv);
int uxfs_recover(int argc, char **argv);
int uxfs_reject(int argc, char **argv);
int uxfs_request(int argc, char **argv);
int uxfs_restore(int argc, char **argv);
int uxfs_rewind(int argc, char **argv);
int uxfs_update(int argc, char **argv);
int uxfs_fork(int argc, char **argv);
int uxfs_exec(int argc, char **argv);
int uxfs_allow(int argc, char **argv);
int uxfs_publish(int argc, char **argv);
int uxfs_stop(int argc, char **argv);
int uxfs_why(int argc, char **argv);
int uxfs_savepoint(int argc, char **argv);
int uxfs_serve(int argc, char **argv);
int uxfs_show(int argc, char **argv);
int uxfs_snapshot(int argc, char **argv);
int uxfs_source(int argc, char **argv);
int uxfs_stats(int argc, char **argv);
int uxfs_status(int argc, char **argv);
int uxfs_stores(int argc, char **argv);
int uxfs_sudo(int argc, char **argv); /* when uxfs is called as sudo */
int uxfs_timeline(int argc, char **argv);
int uxfs_undo(int argc, char **argv);
int uxfs_unmount(int argc, char **argv);
