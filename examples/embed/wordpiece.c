/* Encoding. wordpiece_files.c reads the vocabulary and the settings. */
#include "wordpiece.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <utf8proc.h>

enum { MAX_WORD_CHARACTERS = 100, MAX_CHARACTER_BYTES = 4, MAX_DECOMPOSITION = 4 };

/* ---- Classes of characters ---- */

static bool is_between(int32_t character, utf8proc_category_t first, utf8proc_category_t last) {
    return utf8proc_category(character) >= first && utf8proc_category(character) <= last;
}

static bool is_space(int32_t character) {
    return character == '\t' || character == '\n' || character == '\r' ||
           is_between(character, UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
}

/* Controls, formats, private characters and the mark of a decoding fault. */
static bool is_dropped(int32_t character) {
    return character == 0xFFFD || is_between(character, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CO);
}

/* ASCII's symbols, such as $ and ^, count too. */
static bool is_punctuation(int32_t character) {
    if (character < 0x80) return ispunct(character);
    return is_between(character, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO);
}

/* Unicode's blocks of CJK ideographs, up to Extension E, which the tokenizers library starts at
 * U+2B920. */
static bool is_ideograph(int32_t character) {
    static const int32_t blocks[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                        {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                        {0x2F800, 0x2FA1F}};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
        if (character >= blocks[i][0] && character <= blocks[i][1]) return true;
    return false;
}

/* ---- Normalizing ---- */

static void put(FILE *out, int32_t character) {
    uint8_t bytes[MAX_CHARACTER_BYTES + 1] = {0};
    utf8proc_encode_char(character, bytes);
    fputs((const char *)bytes, out);
}

static void put_folded(const wordpiece *self, FILE *out, int32_t character) {
    int32_t parts[MAX_DECOMPOSITION] = {character};
    utf8proc_ssize_t count = 1;
    if (self->strip_accents)
        count =
            utf8proc_decompose_char(character, parts, MAX_DECOMPOSITION, UTF8PROC_DECOMPOSE, NULL);
    for (int i = 0; i < count && i < MAX_DECOMPOSITION; i++) {
        if (self->strip_accents && utf8proc_category(parts[i]) == UTF8PROC_CATEGORY_MN) continue;
        put(out, self->lowercase ? utf8proc_tolower(parts[i]) : parts[i]);
        /* İ is the one letter whose lower case is two characters. */
        if (self->lowercase && parts[i] == 0x130) put(out, 0x307);
    }
}

char *wordpiece_normalize(const wordpiece *self, span text) {
    char *normal = NULL;
    size_t length;
    FILE *out = open_memstream(&normal, &length);
    if (!out) return NULL;
    errno = 0; /* which is all that tells of a write that found no memory */
    while (text.length > 0) {
        const int32_t character = text_take(&text);
        const bool alone = self->split_ideographs && is_ideograph(character);
        if (alone) put(out, ' ');
        if (is_space(character))
            put(out, ' ');
        else if (!is_dropped(character))
            put_folded(self, out, character);
        if (alone) put(out, ' ');
    }
    const bool failed = errno == ENOMEM;
    if (fclose(out) == 0 && !failed) return normal;
    free(normal);
    return NULL;
}

/* ---- Splitting ---- */

typedef struct encoder {
    const wordpiece *tables;
    token_list *tokens;
} encoder;

/* Removes the longest piece that starts `word`, and returns its id; NULL if there is none. */
static const json_t *take_piece(const json_t *vocabulary, span *word, bool continues) {
    char piece[sizeof "##" + MAX_WORD_CHARACTERS * MAX_CHARACTER_BYTES] = "##";
    memcpy(piece + 2, word->bytes, word->length);
    for (size_t length = word->length; length > 0; length--) {
        piece[2 + length] = '\0';
        const json_t *id = json_object_get(vocabulary, continues ? piece : piece + 2);
        if (!id) continue;
        *word = (span){word->bytes + length, word->length - length};
        return id;
    }
    return NULL;
}

/* A word that is too long, or that the pieces cannot spell, is one unknown token. */
static keel_status encode_word(encoder *self, span word, size_t characters) {
    const size_t first = self->tokens->count;
    while (word.length > 0) {
        const json_t *id =
            characters <= MAX_WORD_CHARACTERS
                ? take_piece(self->tables->vocabulary, &word, self->tokens->count > first)
                : NULL;
        if (!id) {
            self->tokens->count = first;
            return token_list_add(self->tokens, self->tables->unknown_token);
        }
        const keel_status status = token_list_add(self->tokens, (int32_t)json_integer_value(id));
        if (status != KEEL_OK) return status;
    }
    return KEEL_OK;
}

static keel_status encode_words(void *user, span text) {
    keel_status status = KEEL_OK;
    const char *start = text.bytes;
    size_t characters = 0;
    while (status == KEEL_OK && text.length > 0) {
        const char *at = text.bytes;
        const int32_t character = text_take(&text);
        if (character != ' ' && !is_punctuation(character)) {
            characters++;
            continue;
        }
        status = encode_word(user, span_between(start, at), characters);
        if (status == KEEL_OK && character != ' ')
            status = encode_word(user, span_between(at, text.bytes), 1);
        start = text.bytes;
        characters = 0;
    }
    return status == KEEL_OK ? encode_word(user, span_between(start, text.bytes), characters)
                             : status;
}

static keel_status encode_stretch(void *user, span text) {
    encoder *self = user;
    char *normal = wordpiece_normalize(self->tables, text);
    if (!normal) return text_out_of_memory();
    const keel_status status = added_tokens_split(&self->tables->added, true, span_of(normal),
                                                  self->tokens, encode_words, self);
    free(normal);
    return status;
}

keel_status wordpiece_encode(const wordpiece *self, span text, token_list *tokens) {
    *tokens = (token_list){0};
    keel_status status = text_check(text, "the text");
    if (status == KEEL_OK) status = token_list_add(tokens, self->first_token);
    if (status == KEEL_OK)
        status = added_tokens_split(&self->added, false, text, tokens, encode_stretch,
                                    &(encoder){self, tokens});
    return status == KEEL_OK ? token_list_add(tokens, self->last_token) : status;
}
