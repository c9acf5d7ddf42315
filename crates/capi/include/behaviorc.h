/* behaviorc's C interface. `cargo xtask header` writes this file from crates/capi/src.
 *
 * - Text is UTF-8 and ends in a zero byte. Whatever is passed in is copied, and may be freed when the call returns.
 * - A function that fails returns false or NULL, and bhv_last_error() says why. A NULL in place of a pointer that is
 *   needed is such a failure. No panic crosses this interface.
 * - A pack may be shared between threads. A recognizer may move between them, but only one may use it at a time.
 * - What a callback is given is valid until it returns. A callback must not call the recognizer that called it.
 * - Later releases may add members to the ends of BhvUpdate and BhvTask, and values to the enums.
 */

#ifndef BEHAVIORC_H
#define BEHAVIORC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// What can happen to an occurrence of a task.
typedef enum BhvChange {
  // It has taken its first step.
  BHV_CHANGE_STARTED,
  // It has gained events, or lost some to a better reading.
  BHV_CHANGE_ADVANCED,
  // It has adopted sub-tasks.
  BHV_CHANGE_ADOPTED,
  // It has met its rule, and may still grow.
  BHV_CHANGE_FINISHED,
  // It can grow no more.
  BHV_CHANGE_CLOSED,
  // It has come to nothing.
  BHV_CHANGE_ABANDONED,
} BhvChange;

// Why it came to nothing, or was closed early.
typedef enum BhvReason {
  // It did neither.
  BHV_REASON_NONE,
  // Its `within` or `gap` ran out.
  BHV_REASON_TIMED_OUT,
  // Its `unless` matched.
  BHV_REASON_CANCELLED,
  // An event came that a `!` step forbids.
  BHV_REASON_FORBIDDEN,
  // It passed `max_open` or `max_span`.
  BHV_REASON_EVICTED,
  // Its events are now read in another way.
  BHV_REASON_REVISED,
  // The game ended first.
  BHV_REASON_ENDED,
} BhvReason;

// Something that a player or character did or said, with no time. It may be observed many times, and refilled in between.
typedef struct BhvEvent BhvEvent;

// A set of rules. It never changes.
typedef struct BhvPack BhvPack;

// Follows one game.
typedef struct BhvRecognizer BhvRecognizer;

// A verb, a field's name or a value, prepared once. It never changes, and belongs to no pack.
typedef struct BhvSymbol BhvSymbol;

// One of an event's fields: "actor", "object", "target", "text", "act", or any other that the rules test.
typedef struct BhvField {
  // Its name.
  const char *name;
  // Its value.
  const char *value;
} BhvField;

// One of a pack's files, in memory.
typedef struct BhvFile {
  // Its path, such as "tavern/rules.bhv".
  const char *path;
  // Its contents.
  const uint8_t *bytes;
  // How many bytes they are.
  size_t size;
} BhvFile;

// The host's answer to a guard.
typedef struct BhvGuard {
  // The guard's name.
  const char *name;
  // Given `context`, the event's time, and the arguments' values. It is called on the thread that uses the recognizer.
  bool (*answer)(void *context, double seconds, const char *const *arguments, size_t count);
  // The host's own, which must outlive the recognizer.
  void *context;
} BhvGuard;

// Something that has happened to one occurrence of a task.
typedef struct BhvUpdate {
  // What has happened.
  enum BhvChange change;
  // Why.
  enum BhvReason reason;
  // Whether it stands whatever comes next.
  bool is_final;
  // The occurrence's number.
  uint64_t id;
  // The name of its rule.
  const char *task;
  // Its parameters' values, each NULL if it has none.
  const char *const *arguments;
  // How many.
  size_t argument_count;
  // The events that it has gained, numbered from 0; in a final close, all its own.
  const size_t *events;
  // How many.
  size_t event_count;
  // The sub-tasks that it has adopted; in a final close, all of them.
  const uint64_t *children;
  // How many.
  size_t child_count;
  // The layer that its rule is in, or NULL for the main one.
  const char *layer;
} BhvUpdate;

// A place where the final reading may not be the best that the rules allow.
typedef struct BhvDoubt {
  // The number of an event there.
  size_t event;
  // The setting in pack.toml to raise, or NULL if there is none.
  const char *setting;
  // What happened, in words.
  const char *message;
} BhvDoubt;

// One occurrence of a task, in the best reading so far.
typedef struct BhvTask {
  // Its number.
  uint64_t id;
  // The number of the task that it is a part of, or 0.
  uint64_t parent;
  // The name of its rule.
  const char *name;
  // Whether it has met its rule.
  bool is_finished;
  // Its parameters' values, each NULL if it has none.
  const char *const *arguments;
  // How many.
  size_t argument_count;
  // The events that it owns itself.
  const size_t *events;
  // How many.
  size_t event_count;
  // The steps that it could take next, as a rule would spell them.
  const char *const *expects;
  // How many.
  size_t expect_count;
  // The layer that its rule is in, or NULL for the main one.
  const char *layer;
} BhvTask;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why the last call that failed on this thread did. It is valid until another fails there.
const char *bhv_last_error(void);

// Makes an event with the verb `action`.
struct BhvEvent *bhv_event_new(const char *action, const struct BhvField *fields, size_t count);

// Frees an event, or does nothing with NULL.
void bhv_event_free(struct BhvEvent *event);

// Makes the symbol spelled `spelling`.
struct BhvSymbol *bhv_symbol_new(const char *spelling);

// Frees a symbol, or does nothing with NULL. The events that were filled from it go on working.
void bhv_symbol_free(struct BhvSymbol *symbol);

// Makes `event` one with the verb `action` and no fields. Once it is warm, refilling an event allocates nothing.
bool bhv_event_reset(struct BhvEvent *event, const struct BhvSymbol *action);

// Sets one of an event's fields.
bool bhv_event_set(struct BhvEvent *event, const struct BhvSymbol *field, const struct BhvSymbol *value);

// Sets a field to a number. One that is not finite leaves the field out.
bool bhv_event_set_number(struct BhvEvent *event, const struct BhvSymbol *field, double value);

// Sets a field to one thing of a kind, such as "ghoul#7".
bool bhv_event_set_entity(struct BhvEvent *event,
                          const struct BhvSymbol *field,
                          const struct BhvSymbol *kind,
                          uint64_t id);

// Loads a folder of .bhv files, or one such file, from the file system.
struct BhvPack *bhv_pack_load(const char *path);

// Loads the folder or file `path` from among `files`.
struct BhvPack *bhv_pack_load_from(const struct BhvFile *files, size_t count, const char *path);

// Frees a pack, or does nothing with NULL. Its recognizers go on working.
void bhv_pack_free(struct BhvPack *pack);

// Makes a recognizer for one game. Each of the pack's guards must be among `guards`.
struct BhvRecognizer *bhv_recognizer_new(const struct BhvPack *pack, const struct BhvGuard *guards, size_t count);

// Makes a recognizer that goes on from what bhv_save() wrote.
struct BhvRecognizer *bhv_recognizer_restore(const struct BhvPack *pack,
                                             const struct BhvGuard *guards,
                                             size_t count,
                                             const uint8_t *saved,
                                             size_t size);

// Frees a recognizer, or does nothing with NULL.
void bhv_recognizer_free(struct BhvRecognizer *recognizer);

// Takes the next event, at `seconds` on any clock. One that is earlier than the last is taken as happening now.
bool bhv_observe(struct BhvRecognizer *recognizer, double seconds, const struct BhvEvent *event);

// The same, and writes the number by which tasks and updates know the event to `number`, unless that is NULL.
bool bhv_observe_numbered(struct BhvRecognizer *recognizer,
                          double seconds,
                          const struct BhvEvent *event,
                          size_t *number);

// About how many bytes the recognizer holds, leaving aside the pack; or 0, if the call fails.
size_t bhv_memory(struct BhvRecognizer *recognizer);

// Notes that an object's attribute has a new value, for the rules' `pre.` and `post.` fields.
bool bhv_set_state(struct BhvRecognizer *recognizer,
                   double seconds,
                   const char *object,
                   const char *attribute,
                   const char *value);

// Moves time on with no event, so that time limits can run out.
bool bhv_advance(struct BhvRecognizer *recognizer, double seconds);

// Lets go of the tasks that are final. Called after bhv_updates(), it keeps memory flat in a game of any length.
bool bhv_forget(struct BhvRecognizer *recognizer);

// Ends the game: every task becomes final, and steps that led nowhere become noise.
bool bhv_end(struct BhvRecognizer *recognizer);

// Calls `write` once, with the recognizer's whole state.
bool bhv_save(struct BhvRecognizer *recognizer,
              void (*write)(void *context, const uint8_t *bytes, size_t size),
              void *context);

// Calls `visit` with each thing that has happened to a task since this was last called.
bool bhv_updates(struct BhvRecognizer *recognizer,
                 void (*visit)(void *context, const struct BhvUpdate *update),
                 void *context);

// The same, with only the updates that are final. The provisional ones wait for bhv_updates().
bool bhv_final_updates(struct BhvRecognizer *recognizer,
                       void (*visit)(void *context, const struct BhvUpdate *update),
                       void *context);

// Calls `visit` with each place where a limit of the search may have changed the final reading, since bhv_forget().
bool bhv_doubts(struct BhvRecognizer *recognizer,
                void (*visit)(void *context, const struct BhvDoubt *doubt),
                void *context);

// Calls `visit` with each task of the best reading so far, in order of first event, a parent before its sub-tasks.
bool bhv_tasks(struct BhvRecognizer *recognizer,
               void (*visit)(void *context, const struct BhvTask *task),
               void *context);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* BEHAVIORC_H */
