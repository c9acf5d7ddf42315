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
  // The last of the goals that a player's steps could have been has come to nothing. See bhv_follow_goals().
  BHV_CHANGE_GAVE_UP,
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
  // The pack was changed, and its events no longer make it.
  BHV_REASON_RULES_CHANGED,
} BhvReason;

// Follows one game, and says what its characters should do next.
typedef struct BhvAdvisor BhvAdvisor;

// Something that a player or character did or said, with no time. It may be observed many times, and refilled in between.
typedef struct BhvEvent BhvEvent;

// A file from `behaviorc library build`, read and indexed. It never changes.
typedef struct BhvLibrary BhvLibrary;

// A set of rules. It never changes.
typedef struct BhvPack BhvPack;

// Follows one game.
typedef struct BhvRecognizer BhvRecognizer;

// A verb, a field's name or a value, prepared once. It never changes, and belongs to no pack.
typedef struct BhvSymbol BhvSymbol;

// Something that is wrong with a pack, a library or a save.
typedef struct BhvDiagnostic {
  // If not, it is a warning.
  bool is_error;
  // The cause, in one line.
  const char *message;
  // The file that it is in, or NULL.
  const char *file;
  // Its line, from 1; or 0.
  size_t line;
  // Its column, in characters from 1; or 0.
  size_t column;
  // What to do about it.
  const char *const *hints;
  // How many.
  size_t hint_count;
} BhvDiagnostic;

// One of an event's fields: "actor", "object", "target", "text", "act", or any other that the rules test.
typedef struct BhvField {
  // Its name.
  const char *name;
  // Its value.
  const char *value;
} BhvField;

// One test of one field.
typedef struct BhvDemand {
  // The field.
  const char *field;
  // The one value or class that it asks for, such as "anvil#9"; or NULL, if it is not that simple.
  const char *value;
  // As a rule would spell it, such as "heat > 900".
  const char *spelling;
} BhvDemand;

// A guard, as a step would ask it.
typedef struct BhvQuestion {
  // The guard's name.
  const char *name;
  // Its arguments, each NULL if the step itself would bind it.
  const char *const *arguments;
  // How many.
  size_t argument_count;
  // The answer that lets the step go ahead.
  bool expected;
} BhvQuestion;

// An event that could come next.
typedef struct BhvNextStep {
  // The verb, or the class of verbs; "_" for any.
  const char *action;
  // All of it, as a rule would spell it.
  const char *spelling;
  // The innermost task that it would be part of.
  const char *task;
  // Each test of a field.
  const struct BhvDemand *demands;
  // How many.
  size_t demand_count;
  // What the host must answer for it to count.
  const struct BhvQuestion *guards;
  // How many.
  size_t guard_count;
  // How likely it is.
  double probability;
  // The time after which it is too late for it, or INFINITY.
  double deadline;
  // Whether it is an `&` step, which its task only waits for.
  bool is_watched;
} BhvNextStep;

// One occurrence of a task that some ways to explain the events have.
typedef struct BhvGoal {
  // The number that updates have for it, if the best reading has it too.
  uint64_t id;
  // The name of its rule.
  const char *name;
  // The layer that its rule is in, or NULL for the main one.
  const char *layer;
  // The actor of its latest event, or NULL.
  const char *actor;
  // Its parameters' values, each NULL if it has none.
  const char *const *arguments;
  // How many.
  size_t argument_count;
  // Its share of all the ways to explain the events so far.
  double probability;
  // Its events, as a share of those and the fewest more that would finish it.
  double progress;
  // The time after which it has run out of time, or INFINITY.
  double deadline;
  // Whether it has met its rule.
  bool is_finished;
  // The steps that it takes to have gone unreported, as a rule would spell them.
  const char *const *assumed;
  // How many.
  size_t assumed_count;
  // The events that could come next in it, the likeliest first, each with its probability if this is the goal.
  const struct BhvNextStep *const *next;
  // How many.
  size_t next_count;
} BhvGoal;

// The host's answer to a guard.
typedef struct BhvGuard {
  // The guard's name.
  const char *name;
  // Given `context`, the event's time, and the arguments' values. It is called on the thread that uses the recognizer.
  bool (*answer)(void *context, double seconds, const char *const *arguments, size_t count);
  // The host's own, which must outlive the recognizer.
  void *context;
} BhvGuard;

// Something that a player did at a moment like this one.
typedef struct BhvSuggestion {
  // How likely a player would be to do it, of all that is allowed. While it is being vetoed, of all.
  float score;
  // The verb.
  const char *action;
  // Its fields. A thing is named as it is in this game, such as `steak#3`, if that is known; otherwise by its kind.
  const struct BhvField *fields;
  // How many.
  size_t field_count;
  // The session that it comes from.
  const char *session;
  // Its position among that session's events, from 0.
  size_t event;
  // The innermost task that it was part of there, or NULL.
  const char *task;
  // The task under way in this game of which it would be the next step, or NULL. Veto the suggestions that have none,
  // and a character does nothing unasked.
  const char *goal;
} BhvSuggestion;

// One of a pack's files, in memory.
typedef struct BhvFile {
  // Its path, such as "tavern/rules.bhv".
  const char *path;
  // Its contents.
  const uint8_t *bytes;
  // How many bytes they are.
  size_t size;
} BhvFile;

// One of a pack's tasks.
typedef struct BhvRule {
  // Its name.
  const char *name;
  // The layer that it is in, or NULL for the main one.
  const char *layer;
  // Its parameters' names, with no `$`.
  const char *const *parameters;
  // How many.
  size_t parameter_count;
} BhvRule;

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
  // If it was abandoned, the number of the occurrence that it is now read as; or 0.
  uint64_t read_as;
  // The steps that it takes to have gone unreported, as a rule would spell them.
  const char *const *assumed;
  // How many.
  size_t assumed_count;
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
  // The steps that it takes to have gone unreported, as a rule would spell them.
  const char *const *assumed;
  // How many.
  size_t assumed_count;
} BhvTask;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Why the last call that failed on this thread did. It is valid until another fails there.
const char *bhv_last_error(void);

// The version of behaviorc, such as "1.2.3".
const char *bhv_version(void);

// Calls `visit` with each error and warning of the last call that failed on this thread. A mistake in the call itself,
// such as a NULL, has none.
bool bhv_last_diagnostics(void (*visit)(void *context, const struct BhvDiagnostic *diagnostic), void *context);

// Calls `visit` with each warning that `behaviorc check` would give of a pack.
bool bhv_pack_warnings(const struct BhvPack *pack,
                       void (*visit)(void *context, const struct BhvDiagnostic *diagnostic),
                       void *context);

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

// Works out goals from now on, as events come, and has bhv_updates() say when one is given up.
bool bhv_follow_goals(struct BhvRecognizer *recognizer);

// The same, but only for goals whose first event has `value` in some field. Call it for each player, and the game's other
// actors cost nothing.
bool bhv_follow_goals_for(struct BhvRecognizer *recognizer,
                          const char *value);

// Calls `visit` with each goal that has `value` as an argument or as its actor, the likeliest first; or if `value` is
// NULL, with everyone's. Goals are followed from then on.
bool bhv_goals(struct BhvRecognizer *recognizer,
               const char *value,
               void (*visit)(void *context, const struct BhvGoal *goal),
               void *context);

// Calls `visit` with each event that could come next in any of those goals, the likeliest first.
bool bhv_next_steps(struct BhvRecognizer *recognizer,
                    const char *value,
                    void (*visit)(void *context, const struct BhvNextStep *step),
                    void *context);

// Reads a library from the file system.
struct BhvLibrary *bhv_library_load(const char *path);

// Reads a library from memory.
struct BhvLibrary *bhv_library_from_bytes(const uint8_t *bytes, size_t size);

// Frees a library, or does nothing with NULL. Its advisors go on working.
void bhv_library_free(struct BhvLibrary *library);

// Makes a copy of the pack that travels in a library. It fails if the library was built with none.
struct BhvPack *bhv_library_pack(const struct BhvLibrary *library);

// Makes an advisor for one game. Each guard of the library's pack must be among `guards`.
struct BhvAdvisor *bhv_advisor_new(const struct BhvLibrary *library, const struct BhvGuard *guards, size_t count);

// Makes an advisor that goes on from what bhv_advisor_save() wrote.
struct BhvAdvisor *bhv_advisor_restore(const struct BhvLibrary *library,
                                       const struct BhvGuard *guards,
                                       size_t count,
                                       const uint8_t *saved,
                                       size_t size);

// Frees an advisor, or does nothing with NULL.
void bhv_advisor_free(struct BhvAdvisor *advisor);

// Takes the next event, whoever's it is: the advised character's own too.
bool bhv_advisor_observe(struct BhvAdvisor *advisor, double seconds, const struct BhvEvent *event);

// Calls `visit` with the best `top` things for `actor` to do or say next, best first. `allow`, unless it is NULL, vetoes
// what is impossible just now.
bool bhv_advisor_suggest(struct BhvAdvisor *advisor,
                         const char *actor,
                         size_t top,
                         bool (*allow)(void *context, const struct BhvSuggestion *suggestion),
                         void (*visit)(void *context, const struct BhvSuggestion *suggestion),
                         void *context);

// Calls `write` once, with all that the advisor remembers of its game.
bool bhv_advisor_save(struct BhvAdvisor *advisor,
                      void (*write)(void *context, const uint8_t *bytes, size_t size),
                      void *context);

// Loads a folder of .bhv files, or one such file, from the file system.
struct BhvPack *bhv_pack_load(const char *path);

// Loads the folder or file `path` from among `files`.
struct BhvPack *bhv_pack_load_from(const struct BhvFile *files, size_t count, const char *path);

// Loads the text of one .bhv file.
struct BhvPack *bhv_pack_from_text(const char *rules);

// Calls `visit` with each of a pack's tasks, in order.
bool bhv_pack_rules(const struct BhvPack *pack,
                    void (*visit)(void *context, const struct BhvRule *rule),
                    void *context);

// Calls `visit` with the name of each guard that the host must answer, and how many arguments it takes.
bool bhv_pack_guards(const struct BhvPack *pack,
                     void (*visit)(void *context, const char *name, size_t count),
                     void *context);

// Frees a pack, or does nothing with NULL. Its recognizers go on working.
void bhv_pack_free(struct BhvPack *pack);

// Makes a recognizer for one game. Each of the pack's guards must be among `guards`.
struct BhvRecognizer *bhv_recognizer_new(const struct BhvPack *pack, const struct BhvGuard *guards, size_t count);

// Makes a recognizer that goes on from what bhv_save() wrote, even if the rules have changed since.
struct BhvRecognizer *bhv_recognizer_restore(const struct BhvPack *pack,
                                             const struct BhvGuard *guards,
                                             size_t count,
                                             const uint8_t *saved,
                                             size_t size);

// Goes on under another pack, just as bhv_recognizer_restore() would from a save. If it fails, nothing changes.
bool bhv_swap_pack(struct BhvRecognizer *recognizer,
                   const struct BhvPack *pack,
                   const struct BhvGuard *guards,
                   size_t count);

// Bounds what each later bhv_observe() or bhv_advance() does, in units of about one event looked at. The rest waits for
// the next. With 0 there is no bound, and what is waiting is done now.
bool bhv_set_budget(struct BhvRecognizer *recognizer, size_t units);

// How many events and ticks are waiting for want of budget; or 0, if the call fails.
size_t bhv_backlog(struct BhvRecognizer *recognizer);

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
