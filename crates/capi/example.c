// A game's use of behaviorc: load a pack, answer a guard, follow events, save, and go on from the save. Then a
// companion asks for a player's goals, the pack is reloaded, and a library that is named as an argument gives advice.
//
//     cargo build --release -p behaviorc-capi
//     cc crates/capi/example.c -I crates/capi/include target/release/libbehaviorc_c.a -lm -o example

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "behaviorc.h"

static const char RULES[] =
    "guard is_heavy(what);\n"
    "haul($what) within 10s : lift(object: $what) if is_heavy($what) drop(object: $what) ;\n";

typedef struct {
  uint8_t *bytes;
  size_t size;
} Saved;

static void require(bool succeeded) {
  if (!succeeded) {
    fprintf(stderr, "%s\n", bhv_last_error());
    exit(EXIT_FAILURE);
  }
}

static bool is_heavy(void *heavy, double seconds, const char *const *arguments, size_t count) {
  (void)seconds;
  return count == 1 && strncmp(arguments[0], heavy, strlen(heavy)) == 0;
}

static void observe(BhvRecognizer *recognizer, double seconds, const char *action, const char *object) {
  BhvField field = {"object", object};
  BhvEvent *event = bhv_event_new(action, &field, 1);
  require(event && bhv_observe(recognizer, seconds, event));
  bhv_event_free(event);
}

static void show_update(void *context, const BhvUpdate *update) {
  (void)context;
  if (update->change == BHV_CHANGE_FINISHED) {
    printf("%s(%s) is done\n", update->task, update->arguments[0]);
  } else if (update->reason == BHV_REASON_TIMED_OUT && !update->is_final) {
    printf("%s(%s) took too long\n", update->task, update->arguments[0]);
  }
}

static void show_task(void *context, const BhvTask *task) {
  (void)context;
  for (size_t step = 0; step < task->expect_count; step++) {
    printf("%s expects %s\n", task->name, task->expects[step]);
  }
}

static void show_doubt(void *context, const BhvDoubt *doubt) {
  (void)context;
  printf("%s\n", doubt->message);
}

static void show_final(void *context, const BhvUpdate *update) {
  (void)context;
  if (update->change == BHV_CHANGE_CLOSED) {
    printf("%s(%s) is final, with %zu events\n", update->task, update->arguments[0], update->event_count);
  }
}

// A game that has many events makes its symbols once, and refills one event.
static void haul_quickly(BhvRecognizer *recognizer, double seconds, uint64_t id) {
  BhvSymbol *verbs[] = {bhv_symbol_new("lift"), bhv_symbol_new("drop")};
  BhvSymbol *object = bhv_symbol_new("object"), *kind = bhv_symbol_new("crate"), *weight = bhv_symbol_new("weight");
  BhvEvent *event = bhv_event_new("", NULL, 0);
  for (int step = 0; step < 2; step++) {
    size_t number = 0;
    require(bhv_event_reset(event, verbs[step]) && bhv_event_set_entity(event, object, kind, id));
    require(bhv_event_set_number(event, weight, 12.5) && bhv_observe_numbered(recognizer, seconds + step, event, &number));
    printf("that was event %zu\n", number);
    bhv_symbol_free(verbs[step]);
  }
  bhv_event_free(event);
  bhv_symbol_free(object);
  bhv_symbol_free(kind);
  bhv_symbol_free(weight);
}

static void keep(void *context, const uint8_t *bytes, size_t size) {
  Saved *saved = context;
  *saved = (Saved){malloc(size), size};
  if (!saved->bytes) {
    abort();
  }
  memcpy(saved->bytes, bytes, size);
}

static void show_diagnostic(void *context, const BhvDiagnostic *diagnostic) {
  (void)context;
  printf("%s at %zu:%zu: %s\n", diagnostic->is_error ? "error" : "warning", diagnostic->line, diagnostic->column, diagnostic->message);
}

static void show_rule(void *context, const BhvRule *rule) {
  (void)context;
  printf("the pack has %s(%s)\n", rule->name, rule->parameter_count ? rule->parameters[0] : "");
}

static void show_goal(void *context, const BhvGoal *goal) {
  (void)context;
  printf("%s: %.2f, then %s\n", goal->name, goal->probability, goal->next_count ? goal->next[0]->action : "nothing");
}

static void show_step(void *context, const BhvNextStep *step) {
  (void)context;
  for (size_t at = 0; at < step->demand_count; at++) {
    printf("%.2f: %s with %s %s, by %g\n", step->probability, step->action, step->demands[at].field, step->demands[at].value, step->deadline);
  }
}

static void show_loss(void *context, const BhvUpdate *update) {
  (void)context;
  if (update->change == BHV_CHANGE_GAVE_UP) {
    printf("the player gave up %s\n", update->task);
  } else if (update->reason == BHV_REASON_RULES_CHANGED && update->is_final) {
    printf("%s is no longer a task\n", update->task);
  }
}

#define SWORD "sword($at) within 20s prior 3 : heat(object: $at) strike(object: $at) ;\n"
#define NAIL "nail($at) within 30s : heat(object: $at) pour(object: $at) ;\n"

static void accompany(void) {
  require(!bhv_pack_from_text("sword : heat() strike ;") && bhv_last_diagnostics(show_diagnostic, NULL));
  BhvPack *pack = bhv_pack_from_text(SWORD NAIL "token COOL = quench() ;"), *patched = bhv_pack_from_text(NAIL);
  require(pack && patched && bhv_pack_warnings(pack, show_diagnostic, NULL) && bhv_pack_rules(pack, show_rule, NULL));
  BhvRecognizer *recognizer = bhv_recognizer_new(pack, NULL, 0);
  require(recognizer && bhv_follow_goals_for(recognizer, "anvil#9") && bhv_set_budget(recognizer, 1000));

  observe(recognizer, 1.0, "heat", "anvil#9");
  require(bhv_backlog(recognizer) == 0 && bhv_updates(recognizer, show_loss, NULL));
  require(bhv_goals(recognizer, "anvil#9", show_goal, NULL) && bhv_next_steps(recognizer, NULL, show_step, NULL));
  require(bhv_follow_goals(recognizer));
  require(bhv_swap_pack(recognizer, patched, NULL, 0) && bhv_updates(recognizer, show_loss, NULL));
  require(bhv_advance(recognizer, 40.0) && bhv_updates(recognizer, show_loss, NULL));
  bhv_recognizer_free(recognizer);
  bhv_pack_free(pack);
  bhv_pack_free(patched);
}

static void show_suggestion(void *context, const BhvSuggestion *suggestion) {
  (void)context;
  printf("players would %s, in %s\n", suggestion->action, suggestion->task ? suggestion->task : "no task");
}

static void advise(const char *path) {
  BhvLibrary *library = bhv_library_load(path);
  require(library);
  BhvAdvisor *advisor = bhv_advisor_new(library, NULL, 0);
  BhvField fields[] = {{"actor", "ann"}, {"object", "crate#1"}};
  BhvEvent *event = bhv_event_new("lift", fields, 2);
  Saved saved;
  require(advisor && event && bhv_advisor_observe(advisor, 1.0, event) && bhv_advisor_save(advisor, keep, &saved));
  bhv_advisor_free(advisor);
  advisor = bhv_advisor_restore(library, NULL, 0, saved.bytes, saved.size);
  free(saved.bytes);
  require(advisor && bhv_advisor_suggest(advisor, "ann", 1, NULL, show_suggestion, NULL));
  bhv_event_free(event);
  bhv_advisor_free(advisor);
  bhv_library_free(library);
}

int main(int count, char **arguments) {
  require(strlen(bhv_version()) > 0);
  BhvFile file = {"rules.bhv", (const uint8_t *)RULES, sizeof RULES - 1};
  BhvGuard guard = {"is_heavy", is_heavy, "crate"};
  BhvPack *pack = bhv_pack_load_from(&file, 1, file.path);
  require(pack);
  BhvRecognizer *recognizer = bhv_recognizer_new(pack, &guard, 1);
  require(recognizer);

  observe(recognizer, 1.0, "lift", "crate#1");
  observe(recognizer, 2.0, "lift", "feather#1");
  observe(recognizer, 3.0, "lift", "crate#2");
  require(bhv_updates(recognizer, show_update, NULL) && bhv_tasks(recognizer, show_task, NULL));

  Saved saved;
  require(bhv_save(recognizer, keep, &saved));
  bhv_recognizer_free(recognizer);
  if (!bhv_recognizer_restore(pack, &guard, 1, saved.bytes, saved.size / 2)) {
    printf("%s\n", bhv_last_error());
  }
  recognizer = bhv_recognizer_restore(pack, &guard, 1, saved.bytes, saved.size);
  require(recognizer);
  free(saved.bytes);
  bhv_pack_free(pack);

  observe(recognizer, 4.0, "drop", "crate#2");
  require(bhv_updates(recognizer, show_update, NULL));
  require(bhv_advance(recognizer, 20.0) && bhv_updates(recognizer, show_update, NULL) && bhv_forget(recognizer));
  if (!bhv_observe(recognizer, 21.0, NULL)) {
    printf("%s\n", bhv_last_error());
  }
  haul_quickly(recognizer, 22.0, 3);
  require(bhv_memory(recognizer) > 0);
  require(bhv_end(recognizer) && bhv_final_updates(recognizer, show_final, NULL));
  require(bhv_doubts(recognizer, show_doubt, NULL));
  bhv_recognizer_free(recognizer);

  accompany();
  if (count > 1) {
    advise(arguments[1]);
  }
  return EXIT_SUCCESS;
}
