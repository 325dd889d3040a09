//! Index types, so that the number of one kind of thing cannot be passed as another's.

/// Declares a number that indexes slices and vectors as it is.
macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident($repr:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub(crate) struct $name(pub $repr);

        impl $name {
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        /// For an index that a limit has kept in range.
        impl From<usize> for $name {
            #[inline(always)]
            fn from(index: usize) -> $name {
                $name(index as $repr)
            }
        }

        index_type!(@indexes $name, [T]);
        index_type!(@indexes $name, Vec<T>);
    };
    (@indexes $name:ident, $items:ty) => {
        impl<T> std::ops::Index<$name> for $items {
            type Output = T;

            #[inline(always)]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> std::ops::IndexMut<$name> for $items {
            #[inline(always)]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    };
}
pub(crate) use index_type;

index_type! {
    /// A drive, in the order of the file.
    DriveId(u16)
}
index_type! {
    /// An action, in the order of first mention: by drives, then by competences, then by patterns.
    ActionId(u32)
}
index_type! {
    /// A competence, in the order of the file.
    CompetenceId(u32)
}
index_type! {
    /// A pattern, in the order of the file.
    PatternId(u32)
}
index_type! {
    /// A competence's step, counting through all of the plan's competences.
    ChoiceId(u32)
}
index_type! {
    /// A pattern's step, counting through all of the plan's patterns and the end of each.
    StepId(u32)
}

index_type! {
    /// A scoped step, counting through competences and then patterns.
    ScopeId(u32)
}
index_type! {
    /// What a rule, or a `set` or an `emit` step, does.
    WritesId(u32)
}
index_type! {
    /// A layer. The main one is first, and the others are in the order of their first drives.
    LayerId(u16)
}
index_type! {
    /// A slot, in the order of the file.
    SlotId(u32)
}
index_type! {
    /// A `since` or a `held`. Inner ones come first.
    SampleId(u32)
}
index_type! {
    /// A name that `doing` is asked about.
    DoingId(u32)
}

impl LayerId {
    pub const MAIN: LayerId = LayerId(0);
}

/// As `enumerate`, with typed indexes.
#[inline(always)]
pub(crate) fn numbered<Id: From<usize>, T>(items: impl IntoIterator<Item = T>) -> impl Iterator<Item = (Id, T)> {
    items.into_iter().enumerate().map(|(index, item)| (Id::from(index), item))
}
